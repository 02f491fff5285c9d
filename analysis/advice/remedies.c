#include "analysis/advice/remedies.h"

#include "common/text.h"
#include "dotnet/jit/reasons.h"

const char *const remedy_names[] = {
	[REMEDY_FORCE_INLINING] = "force_inlining",
	[REMEDY_SPLIT_RARE_PATHS] = "split_rare_paths",
	[REMEDY_MOVE_HANDLER] = "move_handler",
	[REMEDY_SPLIT_AWAIT] = "split_await",
	[REMEDY_LOCK_IN_CALLER] = "lock_in_caller",
	[REMEDY_ALLOW_INLINING] = "allow_inlining",
	[REMEDY_PASS_BUFFER] = "pass_buffer",
	[REMEDY_GROUP_ARGUMENTS] = "group_arguments",
	[REMEDY_SPREAD_LOCALS] = "spread_locals",
	[REMEDY_USE_SEALED_TYPE] = "use_sealed_type",
	[REMEDY_MAKE_NON_VIRTUAL] = "make_non_virtual",
	[REMEDY_CALL_BY_NAME] = "call_by_name",
	[REMEDY_UNSHARE_GENERIC] = "unshare_generic",
	[REMEDY_FORCE_CHAIN] = "force_chain",
	[REMEDY_MAKE_CALLER_ROOT] = "make_caller_root",
	[REMEDY_SPLIT_ROOT] = "split_root",
	[REMEDY_BUILD_RELEASE] = "build_release",
	[REMEDY_DISABLE_TAIL_CALLS] = "disable_tail_calls",
	[REMEDY_UNSET_NO_INLINE] = "unset_no_inline",
	[REMEDY_NONE] = NULL,
};

const struct remedy_entry remedy_table[] = {
	[REMEDY_FORCE_INLINING] = { EDIT_CALLEE,
				    .text = "If the call is hot, mark the callee AggressiveInlining, and measure." },
	[REMEDY_SPLIT_RARE_PATHS] = { EDIT_CALLEE,
				      .text = "Move the callee's rare paths, such as throws and logging, into a "
					      "NoInlining method, if it has any. Mark what is left "
					      "AggressiveInlining, and measure.",
				      .splits_callee = true },
	[REMEDY_MOVE_HANDLER] = { EDIT_CALLEE,
				  .text = "If the common case needs no try block, handle it first, and move the "
					  "try block into a NoInlining method for the other cases.",
				  .forces_callee = true, .splits_callee = true },
	[REMEDY_SPLIT_AWAIT] = { EDIT_CALLEE,
				 .text = "If the common case does not wait, handle it first, and move the awaits "
					 "into a NoInlining method. Return that method's task, and take async "
					 "off the callee.",
				 .forces_callee = true, .splits_callee = true },
	[REMEDY_LOCK_IN_CALLER] = { EDIT_CALLEE,
				    .text = "Replace Synchronized with AggressiveInlining, and take the lock in "
					    "each caller, around as many calls as you can." },
	[REMEDY_ALLOW_INLINING] = { EDIT_CALLEE,
				    .text = "That is usually meant to keep a rare path out of its callers. If the "
					    "call is hot, replace the attribute with AggressiveInlining, and "
					    "measure." },
	[REMEDY_PASS_BUFFER] = { EDIT_CALLEE,
				 .text = "Move the stackalloc into the caller, outside any loop, and pass a "
					 "span.",
				 .forces_callee = true },
	[REMEDY_GROUP_ARGUMENTS] = { EDIT_CALLEE,
				     .text = "Pass the arguments together in a struct, by reference.",
				     .forces_callee = true },
	[REMEDY_SPREAD_LOCALS] = { EDIT_CALLEE,
				   .text = "Split the callee into methods of at most 32 locals, and mark each "
					   "AggressiveInlining." },
	[REMEDY_USE_SEALED_TYPE] = { EDIT_CALL,
				     .text = "If the object is always of one class, declare the variable, field or parameter "
					     "with that class, and seal the class if it is yours." },
	[REMEDY_MAKE_NON_VIRTUAL] = { EDIT_CALL,
				      .text = "If one implementation is enough, call a method that is neither virtual "
					      "nor an interface's." },
	[REMEDY_CALL_BY_NAME] = { EDIT_CALL,
				  .text = "If the call is hot, call the method by its name. Where callers choose "
					  "it, let them pass a struct that implements an interface, as a type "
					  "argument." },
	[REMEDY_UNSHARE_GENERIC] = { EDIT_CALL,
				     .text = "Make every type argument of the caller and of its type a struct, or "
					     "write a copy of the caller that names a sealed class in place of "
					     "each of the others." },
	[REMEDY_FORCE_CHAIN] = { EDIT_CHAIN,
				 .text = "Mark each method that lacks it AggressiveInlining, from the root down to "
					 "the callee: such an unbroken chain spends no budget." },
	[REMEDY_MAKE_CALLER_ROOT] = { EDIT_CALLER,
				      .text = "Mark the caller NoInlining. It then stays a call, and is compiled "
					      "with room of its own.",
				      .forces_callee = true },
	[REMEDY_SPLIT_ROOT] = { EDIT_CALL,
				.text = "Move the call, with the loop or the code around it, into a NoInlining "
					"method, which is compiled with room of its own.",
				.forces_callee = true },
	[REMEDY_BUILD_RELEASE] = { EDIT_SETTINGS,
				   .text = "Build the assembly with -c Release, or with <Optimize>true</Optimize>." },
	[REMEDY_DISABLE_TAIL_CALLS] = { EDIT_SETTINGS,
					.text = "If no deep recursion depends on tail calls, build the F# project with "
						"<Tailcalls>false</Tailcalls>." },
	[REMEDY_UNSET_NO_INLINE] = { EDIT_SETTINGS,
				     .text = "Remove DOTNET_JitNoInline from the environment." },
	[REMEDY_NONE] = { EDIT_SETTINGS, .text = NULL },
};

#define REMEDIES(...) ((const enum remedy[]){ __VA_ARGS__, REMEDY_NONE })

static const struct {
	const char *reason;
	const enum remedy *remedies;
} by_reason[] = {
	{ REASON_SIZE_TEXT, REMEDIES(REMEDY_SPLIT_RARE_PATHS) },
	{ REASON_UNPROFITABLE_TEXT, REMEDIES(REMEDY_FORCE_INLINING) },
	{ "too many basic blocks", REMEDIES(REMEDY_FORCE_INLINING) },
	{ "ldsfld of value class", REMEDIES(REMEDY_FORCE_INLINING) },
	{ "maxstack too big", REMEDIES(REMEDY_FORCE_INLINING) },
	{ REASON_HANDLER_TEXT, REMEDIES(REMEDY_MOVE_HANDLER) },
	{ REASON_AWAIT_TEXT, REMEDIES(REMEDY_SPLIT_AWAIT) },
	{ "has await inside try region", REMEDIES(REMEDY_SPLIT_AWAIT) },
	{ "within try region, has await", REMEDIES(REMEDY_SPLIT_AWAIT) },
	{ "is synchronized", REMEDIES(REMEDY_LOCK_IN_CALLER) },
	{ REASON_NO_INLINING_TEXT, REMEDIES(REMEDY_ALLOW_INLINING) },
	{ "localloc size too large", REMEDIES(REMEDY_PASS_BUFFER) },
	{ "localloc size unknown", REMEDIES(REMEDY_PASS_BUFFER) },
	{ "too many arguments", REMEDIES(REMEDY_GROUP_ARGUMENTS) },
	{ REASON_LOCALS_TEXT,
	  REMEDIES(REMEDY_SPREAD_LOCALS, REMEDY_MAKE_CALLER_ROOT, REMEDY_SPLIT_ROOT) },
	{ REASON_BUDGET_TEXT,
	  REMEDIES(REMEDY_FORCE_CHAIN, REMEDY_MAKE_CALLER_ROOT, REMEDY_FORCE_INLINING) },
	{ "too deep", REMEDIES(REMEDY_MAKE_CALLER_ROOT) },
	{ "target not direct", REMEDIES(REMEDY_USE_SEALED_TYPE, REMEDY_UNSHARE_GENERIC) },
	{ "target not direct managed",
	  REMEDIES(REMEDY_CALL_BY_NAME, REMEDY_MAKE_NON_VIRTUAL, REMEDY_UNSHARE_GENERIC) },
	{ "has no body", REMEDIES(REMEDY_CALL_BY_NAME) },
	{ "runtime dictionary lookup", REMEDIES(REMEDY_UNSHARE_GENERIC) },
	{ "ldfld needs helper", REMEDIES(REMEDY_UNSHARE_GENERIC) },
	{ "Inlinee is debuggable", REMEDIES(REMEDY_BUILD_RELEASE) },
	{ "explicit tail prefix", REMEDIES(REMEDY_DISABLE_TAIL_CALLS) },
	{ "explicit tail prefix in callee", REMEDIES(REMEDY_DISABLE_TAIL_CALLS) },
	{ "noinline per JitNoinline", REMEDIES(REMEDY_UNSET_NO_INLINE) },
};

const enum remedy *remedies_for(const char *reason)
{
	static const enum remedy none = REMEDY_NONE;

	for (size_t i = 0; i < ARRAY_LENGTH(by_reason); i++) {
		if (text_equal(by_reason[i].reason, reason))
			return by_reason[i].remedies;
	}
	return &none;
}
