#include "process/rights.h"

#include "common/buffer.h"
#include "common/system.h"

#include <unistd.h>

const struct capability watching_capabilities[WATCHING_CAPABILITIES] = {
	{ CAPABILITY(SETUID), "CAP_SETUID", "becoming a process's user" },
	{ CAPABILITY(SETGID), "CAP_SETGID", "taking a process's groups" },
	{ CAPABILITY(SYS_PTRACE), "CAP_SYS_PTRACE", "opening a process's root and maps in /proc" },
	{ CAPABILITY(DAC_READ_SEARCH), "CAP_DAC_READ_SEARCH",
	  "reading a process's environment, which names its service" },
	{ CAPABILITY(KILL), "CAP_KILL", "ending an errand that is late" },
};

struct rights rights_of_self(void)
{
	struct rights rights = { .uid = geteuid(), .gid = getegid() };
	uint32_t held = effective_capabilities();

	for (size_t i = 0; i < WATCHING_CAPABILITIES; i++)
		rights.missing |= watching_capabilities[i].bit & ~held;
	return rights;
}

struct texts capability_names(struct arena *arena, unsigned capabilities)
{
	struct texts names = { 0 };

	for (size_t i = 0; i < WATCHING_CAPABILITIES; i++)
		if (capabilities & watching_capabilities[i].bit)
			LIST_ADD(arena, names, watching_capabilities[i].name);
	return names;
}

/* "A, B and C". */
static const char *list_names(struct arena *arena, unsigned capabilities)
{
	struct texts names = capability_names(arena, capabilities);
	AUTO_BUFFER struct buffer list = { 0 };

	for (size_t i = 0; i < names.count; i++) {
		if (i > 0)
			buffer_add_text(&list, i + 1 < names.count ? ", " : " and ");
		buffer_add_text(&list, names.items[i]);
	}
	return arena_strdup(arena, buffer_text(&list));
}

const char *rights_describe(struct arena *arena, const struct rights *rights)
{
	const char *names = list_names(arena, rights->missing);

	if (!rights->missing)
		return NULL;
	if (rights->missing == CAPABILITY(KILL))
		return "the daemon lacks CAP_KILL, so it cannot end an errand that is late";
	return arena_printf(
		arena,
		"the daemon lacks %s, so it may be unable to watch processes other than "
		"those of uid %u and gid %u",
		names, rights->uid, rights->gid);
}

void rights_explain_denial(const struct rights *watcher, uid_t uid, gid_t gid, struct error *error)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *names = list_names(&arena, watcher->missing);

	if (!watcher->missing)
		error_format(error,
			     "permission denied, although no capability is missing: AppArmor or "
			     "SELinux forbids it, or the process (uid %u) is outside the user "
			     "namespace that inlinewatch runs in",
			     uid);
	else if (uid != watcher->uid)
		error_format(
			error,
			"permission denied: it belongs to another user (uid %u), and inlinewatch "
			"runs as uid %u without %s; grant that, watch it as that user "
			"(runAsUser: %u), or use the inlinewatch system service",
			uid, watcher->uid, names, uid);
	else if (gid != watcher->gid)
		error_format(
			error,
			"permission denied: it has another group (gid %u), and inlinewatch runs "
			"as gid %u without %s; grant that, watch it with that group "
			"(runAsGroup: %u), or use the inlinewatch system service",
			gid, watcher->gid, names, gid);
	else
		error_format(
			error,
			"permission denied: it holds capabilities or has changed its user, and "
			"inlinewatch runs without %s; grant that, or use the inlinewatch system "
			"service",
			names);
}
