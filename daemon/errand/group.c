#include "daemon/errand/errands.h"

#include "common/system.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#define ACCESS_GROUP "inlinewatch"

static bool is_member(uid_t uid)
{
	const struct group *group = getgrnam(ACCESS_GROUP);

	if (!group)
		return false;
	gid_t wanted = group->gr_gid;
	const struct passwd *user = getpwuid(uid);
	AUTO_FREE gid_t *groups = xcalloc(NGROUPS_MAX, sizeof(*groups));
	int count = NGROUPS_MAX;

	if (!user || getgrouplist(user->pw_name, user->pw_gid, groups, &count) < 0)
		return false;
	for (int i = 0; i < count; i++)
		if (groups[i] == wanted)
			return true;
	return false;
}

void errand_check_group(uid_t uid, int worker)
{
	struct message answer = { .type = MESSAGE_ANSWER };

	if (drop_capabilities() < 0)
		_exit(EXIT_FAILURE);
	answer.id = is_member(uid) ? 0 : EACCES;
	message_send(worker, &answer, 0);
	_exit(EXIT_SUCCESS);
}
