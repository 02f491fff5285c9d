/*
 * From .NET 11 the JIT calls, and may inline, helpers that no instruction names: around the body of
 * an async method, where a task is returned, and for a store into an array of references.
 */
#pragma once

#include "collector/placing/body.h"

/* NULL unless the JIT adds such calls to this method, around all of its own. */
struct method *added_on_entry(struct domain *domain, const struct method *method);
struct method *added_on_exit(struct domain *domain, const struct method *method);
/* The helper that the JIT may call for an instruction of this method, or NULL. */
struct method *added_for_instruction(struct domain *domain, const struct method *method,
				     enum il_opcode opcode);
/* Follows an await whose callee was inlined with awaits of its own: DOTNET_JitAsyncInlining. */
struct method *added_after_await(struct domain *domain);

/* Stands for every thunk, which wraps an async method in a task for callers that do not await. */
struct method *thunk_method(struct domain *domain) NEVER_NULL;
