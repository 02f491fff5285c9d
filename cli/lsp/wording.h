/* What the features say alike about a call and a build. */
#pragma once

#include "cli/lsp/document.h"

/* Whether its verdict is inlined, refused, guarded or mixed. */
bool mark_is_decided(const struct mark *mark);
bool mark_is_refused(const struct mark *mark); /* anywhere */
/* Whether the verdict may belong to a like call. */
bool mark_is_doubtful(const struct mark *mark);
/* Whether the verdicts of the recorded file come from analyze. */
bool is_predicted(const struct recorded_file *file);

/* Money.Times, of Shop.Money.Times(int). */
void add_short_name(struct buffer *text, const char *method);
/* "shop, build 1a2b3c4d5e6f (2.1), running", of a file or of one of its versions. */
void add_build_name(struct buffer *text, const json_t *file);
