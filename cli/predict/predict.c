#include "cli/predict/predict.h"

#include "cli/analyze/analysis.h"
#include "cli/predict/assemblies.h"
#include "cli/predict/runtime.h"
#include "cli/predict/samples.h"
#include "common/clock.h"
#include "common/io.h"

#include <sys/mman.h>

#define BUILD_ID_SHOWN 12
#define OUTPUT_SHOWN 400

const struct command_option predict_options[] = {
	{ "predict",
	  .help = "Predict the verdicts by compiling the service's assemblies afresh. That loads "
		  "them, which runs their module initialisers." },
	{ "assemblies", "DIR",
	  .help = "With --predict: a copy of the service's files, or its source files, is here.",
	  .repeats = true },
	{ 0 },
};

struct prediction {
	struct deployment deployment;
	struct stage stage;
	struct confinement confinement;
	struct invocation analyze; /* as if that command had been given */
	struct analysis analysis;
};

static void prediction_clear(struct prediction *prediction)
{
	analysis_clear(&prediction->analysis);
	arguments_free(&prediction->analyze.options);
	text_list_free(&prediction->analyze.operands);
	close_fd(&prediction->confinement.output);
	stage_close(&prediction->stage);
	deployment_clear(&prediction->deployment);
}

static int stage_files(struct prediction *prediction, struct error *error)
{
	struct analysis *analysis = &prediction->analysis;
	const struct stage *stage = &prediction->stage;
	int result = stage_open(&prediction->stage, error);

	if (result == 0)
		result = stage_helper(stage, &analysis->helper, error);
	if (result == 0)
		result = stage_assemblies(stage, &prediction->deployment,
					  &prediction->analyze.operands, &analysis->selection.own,
					  error);
	if (result == 0)
		result = stage_runtime(stage, &prediction->deployment, &analysis->runtime, error);
	return result ?: stage_admit_helper(stage, error);
}

/* A runtime that cannot start here says why. */
static int add_helper_output(int output, int failure, struct error *error)
{
	const struct error cause = *error;
	char text[OUTPUT_SHOWN] = "";

	if (pread(output, text, sizeof(text) - 1, 0) <= 0)
		return failure;
	return error_set(error, failure, "%s. It wrote: %s", cause.text, text_trim(text));
}

static int compile(struct prediction *prediction, struct error *error)
{
	struct analysis *analysis = &prediction->analysis;
	struct confinement *confinement = &prediction->confinement;
	const struct deployment *deployment = &prediction->deployment;

	confinement->as_nobody = prediction->stage.for_nobody;
	confinement->output = memfd_create("output", MFD_CLOEXEC);
	if (confinement->output < 0)
		return error_errno(error, "cannot prepare the helper's output");
	/* A daemon's port would lead the helper's events into its database. */
	unsetenv("DOTNET_DiagnosticPorts");
	arguments_set(&prediction->analyze.options, "service", deployment->service);
	arguments_set(&prediction->analyze.options, "label",
		      member_text(deployment->basis, "label", NULL));
	analysis->invocation = &prediction->analyze;
	analysis->patience = ANALYSIS_TIMEOUT_SECONDS * SECOND;
	analysis->confinement = confinement;
	analysis->source_roots = &deployment->stand_ins;

	int result = analysis_run(analysis, error);
	if (result == 0 && analysis_count(analysis, METHOD_COMPILED) == 0)
		result = error_set(error, -ENOEXEC, "no method could be compiled: %s",
				   analysis->selection.items[0]->skipped ?: "it has none");
	return result < 0 ? add_helper_output(confinement->output, result, error) : 0;
}

static void report_work(const struct prediction *prediction)
{
	const struct analysis *analysis = &prediction->analysis;
	const struct deployment *deployment = &prediction->deployment;
	size_t compiled = analysis_count(analysis, METHOD_COMPILED);

	command_note("predicted by compiling %zu of %zu methods of %s, build %.*s, on .NET %s. "
		     "That loaded its code %s, and ran its module initialisers.",
		     compiled, compiled + analysis_count(analysis, METHOD_SKIPPED),
		     deployment->service, BUILD_ID_SHOWN,
		     member_text(deployment->basis, "build", ""), analysis->runtime.version,
		     prediction->stage.for_nobody ? "as the user nobody" : "with your rights");
	if (why_no_samples(deployment->basis))
		command_note("%s", why_no_samples(deployment->basis));
	for (size_t i = 0; i < analysis->selection.count; i++) {
		const struct own_assembly *own = analysis->selection.items[i];

		if (own->skipped)
			command_note("%s has no predictions: %s", own->name, own->skipped);
	}
}

/* The temporary database has one build, and knows none of the daemon's ids. */
static void turn_to_prediction(struct invocation *invocation)
{
	static const char *const spent[] = { "service", "build", "pid", "predict", "assemblies" };

	for (size_t i = 0; i < ARRAY_LENGTH(spent); i++) {
		arguments_set(&invocation->arguments, spent[i], NULL);
		arguments_set(&invocation->options, spent[i], NULL);
	}
	invocation->client.temporary = true;
}

static int predict(struct invocation *invocation, int (*answer)(struct invocation *invocation))
{
	CLEANUP(prediction_clear) struct prediction prediction = { .confinement.output = -1 };
	struct deployment *deployment = &prediction.deployment;
	const char *method = invocation->operands.count > 0 ? invocation->operands.items[0] : NULL;
	int status = deployment_find(deployment, invocation, method);
	struct error error;

	client_close(&invocation->client);
	if (status != EXIT_OK)
		return status;
	if (stage_files(&prediction, &error) < 0 || compile(&prediction, &error) < 0 ||
	    join_samples(prediction.analysis.capture, analysis_build(&prediction.analysis),
			 deployment->basis, &error) < 0)
		return command_error("cannot predict for %s: %s", deployment->service, error.text);
	report_work(&prediction);
	turn_to_prediction(invocation);
	status = answer(invocation);
	client_close(&invocation->client);
	return status;
}

int predict_if_asked(struct invocation *invocation, int (*answer)(struct invocation *invocation))
{
	if (!(invocation->command->takes & TAKES_PREDICT))
		return answer(invocation);
	if (!invocation_option(invocation, "predict"))
		return invocation_option(invocation, "assemblies")
			       ? command_usage_error(invocation, "--assemblies needs --predict")
			       : answer(invocation);
	if (invocation_option(invocation, "fail-on"))
		return command_usage_error(
			invocation, "--fail-on does not go with --predict; a gate judges what "
				    "`run` or `analyze` has stored");
	return predict(invocation, answer);
}
