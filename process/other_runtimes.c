#include "process/other_runtimes.h"

#include "common/io.h"
#include "common/text.h"
#include "process/view.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#define SECTION_NAMES_MAX (1 << 16)

const char mono_advice[] =
	"this program runs on Mono, which has no inlining events; run it with `dotnet` instead";
const char native_aot_advice[] =
	"this is a Native AOT program, which has no JIT and so no inlining events; "
	"use a build without PublishAot";

static bool has_section(int fd, const char *name)
{
	AUTO_FREE char *names = NULL;
	Elf64_Ehdr file;
	Elf64_Shdr table;

	if (io_read_at(fd, 0, &file, sizeof(file)) < 0 ||
	    memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
	    io_read_at(fd, file.e_shoff + file.e_shstrndx * sizeof(table), &table, sizeof(table)) <
		    0 ||
	    table.sh_size > SECTION_NAMES_MAX)
		return false;
	names = xmalloc(table.sh_size + 1);
	return io_read_at(fd, table.sh_offset, names, table.sh_size) == 0 &&
	       memmem(names, table.sh_size, name, strlen(name) + 1) != NULL;
}

static const char *other_runtime_of_file(const char *path)
{
	AUTO_FREE char *real_path = realpath(path, NULL);
	const char *name = path_file_name(real_path ? real_path : path);
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (text_equal(name, "mono") || text_equal(name, "mono-sgen") ||
	    text_equal(name, "mono-boehm"))
		return mono_advice;
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd >= 0 && has_section(fd, "__managedcode") ? native_aot_advice : NULL;
}

const char *other_runtime_of_command(const char *command)
{
	AUTO_FREE char *folders = xstrdup(getenv("PATH"));
	char *rest = folders;

	if (strchr(command, '/'))
		return other_runtime_of_file(command);
	for (char *folder = strsep(&rest, ":"); folder; folder = strsep(&rest, ":")) {
		AUTO_FREE char *path = xasprintf("%s/%s", *folder ? folder : ".", command);

		if (access(path, X_OK) == 0)
			return other_runtime_of_file(path);
	}
	return NULL;
}

const char *other_runtime_of_process(pid_t pid)
{
	AUTO_FREE char *executable = xasprintf("/proc/%d/exe", pid);
	AUTO_BUFFER struct buffer maps = { 0 };

	/* .NET's own Mono is named libcoreclr.so too, and shows only by its components. */
	process_read_maps(pid, &maps);
	if (strstr(buffer_text(&maps), "/libmonosgen-") ||
	    strstr(buffer_text(&maps), "/libmono-component-"))
		return mono_advice;
	return other_runtime_of_file(executable);
}
