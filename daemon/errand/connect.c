/*
 * A process that has dropped root may no longer connect to its own diagnostics socket. This errand
 * does that one thing as the socket's owner: it sends and reads nothing on the connection.
 */
#include "daemon/errand/errands.h"

#include "common/io.h"
#include "process/diagnostics.h"

#include <sys/stat.h>

void errand_connect(const struct process_view *view, int socket_file, int asker)
{
	struct message answer = { .type = MESSAGE_ANSWER };
	struct stat file;

	if (fstat(socket_file, &file) < 0 || !process_view_is_root(view, file.st_uid))
		_exit(EXIT_FAILURE);
	const struct credentials owner = { .uid = file.st_uid, .gid = file.st_gid };
	if (assume_credentials(&owner) < 0 || !diagnostics_is_own_socket(view, socket_file))
		_exit(EXIT_FAILURE);

	int connection = diagnostics_connect_to_file(view, socket_file, NULL);
	if (connection < 0)
		_exit(EXIT_FAILURE);
	message_add_fd(&answer, connection);
	message_send(asker, &answer, 0);
	_exit(EXIT_SUCCESS);
}
