#include "cli/analyze/target.h"

#include "common/io.h"
#include "dotnet/assembly/bundle.h"
#include "dotnet/assembly/members.h"
#include "process/other_runtimes.h"

#include <fcntl.h>

void analyze_target_clear(struct analyze_target *target)
{
	pdb_free(target->pdb);
	assembly_free(target->assembly);
	free(target->packages);
	free(target->folder);
	free(target->path);
}

char *analyze_target_sibling(const struct analyze_target *target, const char *ending)
{
	const char *extension = strrchr(path_file_name(target->path), '.');
	size_t length = extension ? (size_t)(extension - target->path) : strlen(target->path);

	return xasprintf("%.*s%s", (int)length, target->path, ending);
}

static int open_image(const char *path, int *fd, struct image *image, struct error *error)
{
	/* Without O_NONBLOCK a FIFO would wait for a writer. */
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (*fd < 0)
		return error_errno(error, "cannot open it");
	return image_of_file(*fd, image, error);
}

/* Only FILE:LINE needs it here. The report says why a PDB could not be used. */
static void open_pdb(struct analyze_target *target, const struct image *assembly_file)
{
	AUTO_FREE char *path = analyze_target_sibling(target, ".pdb");
	AUTO_CLOSE int fd = -1;
	struct image image;

	if (target->assembly->pdb.embedded_size > 0)
		pdb_open_embedded(assembly_file, target->assembly, &target->pdb, NULL);
	else if (open_image(path, &fd, &image, NULL) == 0)
		pdb_open(&image, target->assembly, &target->pdb, NULL);
}

static void explain_executable(const char *path, const struct image *image, struct error *error)
{
	CLEANUP(bundle_freep) struct bundle *bundle = NULL;
	const char *advice = other_runtime_of_command(path);

	if (bundle_open(image, &bundle, NULL) == 0)
		error_format(error, "this is a single-file application; analyze its project or its "
				    ".dll, or record it with `inlinewatch run`");
	else if (advice)
		error_format(error, "%s", advice);
}

static int open_assembly(struct analyze_target *target, struct error *error)
{
	AUTO_CLOSE int fd = -1;
	struct image image;

	int result = open_image(target->path, &fd, &image, error);
	if (result < 0)
		return result;
	result = assembly_open(&image, &target->assembly, error);
	if (result == -ENOEXEC)
		explain_executable(target->path, &image, error);
	if (result < 0)
		return result;
	if (metadata_attribute(&target->assembly->metadata, token_make(TABLE_ASSEMBLY, 1),
			       "System.Runtime.CompilerServices", "ReferenceAssemblyAttribute",
			       NULL))
		return error_set(error, -ENOEXEC,
				 "this is a reference assembly, which has no code; take the one "
				 "in bin/ or lib/");
	open_pdb(target, &image);
	return 0;
}

/* An application's native launcher stands for the .dll beside it. */
static int set_path(struct analyze_target *target, const char *path, struct error *error)
{
	AUTO_FREE char *beside = xasprintf("%s.dll", path);

	target->path = realpath(access(beside, F_OK) == 0 ? beside : path, NULL);
	if (!target->path)
		return error_errno(error, "cannot open it");
	/* The helper's job is lines of tab-separated fields. */
	if (strpbrk(target->path, "\t\n"))
		return error_set(error, -EINVAL, "its path has a tab or a line break in it");
	target->folder =
		xstrndup(target->path, (size_t)(strrchr(target->path, '/') - target->path) + 1);
	return 0;
}

static char *default_packages(void)
{
	const char *chosen = getenv("NUGET_PACKAGES");
	const char *home = getenv("HOME");

	if (chosen && *chosen)
		return xstrdup(chosen);
	return home ? xasprintf("%s/.nuget/packages", home) : NULL;
}

int analyze_target_open(const char *path, const char *packages, struct analyze_target *target,
			struct error *error)
{
	int result = set_path(target, path, error);

	target->packages = packages ? xstrdup(packages) : default_packages();
	return result < 0 ? result : open_assembly(target, error);
}

bool analyze_target_refers_to(const struct analyze_target *target, const char *names)
{
	const struct metadata *md = &target->assembly->metadata;
	struct token_range references = metadata_all(md, TABLE_ASSEMBLY_REF);

	for (uint32_t reference = references.first; reference < references.end; reference++) {
		if (text_is_among(metadata_string(md, reference, COL_ASSEMBLY_REF_NAME), names))
			return true;
	}
	return false;
}

bool analyze_target_has_tests(const struct analyze_target *target)
{
	static const char frameworks[] =
		"xunit.core xunit.v3.core nunit.framework TUnit.Core MSTest.TestFramework "
		"Microsoft.VisualStudio.TestPlatform.TestFramework Expecto";

	return analyze_target_refers_to(target, frameworks);
}
