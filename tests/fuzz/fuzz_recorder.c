/*
 * One input is a .nettrace, recorded without its files as an import and as a live stream. All
 * processes share a transaction, so no input may make a write fail.
 */
#include "collector/recorder/recorder.h"

static int open_nothing(struct file_source *source, const struct file_request *request,
			struct error *error)
{
	(void)source;
	return error_set(error, -ENOENT, "there is no %s", request->path);
}

static int list_nothing(struct file_source *source, const char *folder, struct text_list *names,
			struct error *error)
{
	(void)source;
	(void)names;
	return error_set(error, -ENOENT, "there is no %s", folder);
}

static void record(struct recorder *recorder, const char *identity, struct span bytes)
{
	struct file_source files = { .open = open_nothing, .list_assemblies = list_nothing };
	const struct process_facts facts = { .identity = identity, .owner = "0" };
	struct recording *recording = recording_start(recorder, &facts, &files);
	struct recording_summary summary;

	if (!identity)
		recording_preview(recording, bytes, NULL);
	recording_feed(recording, bytes, NULL);
	recording_finish(recording, RECORDING_EXITED, NULL, &summary);
	if (recorder_flush(recorder, NULL) < 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(store_closep) struct store *store = NULL;

	if (store_open(NULL, &store, NULL) < 0)
		abort();

	CLEANUP(recorder_freep)
	struct recorder *recorder = recorder_new(store, &(struct recorder_options){ 0 });
	record(recorder, NULL, span_of(data, size));
	record(recorder, "live", span_of(data, size));
	return 0;
}
