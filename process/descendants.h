/* Ending what a command of ours has left behind. */
#pragma once

/*
 * Kills and reaps all descendants of the calling process, which must be a subreaper with one
 * thread. Those that it may not signal stay.
 */
void end_descendants(void);
