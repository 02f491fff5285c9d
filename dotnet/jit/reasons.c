/* Every reason that .NET 6 to 11 can give. The JIT uses a few texts for more than one scope. */
#include "dotnet/jit/reasons.h"

#include "common/text.h"

const struct reason_entry reason_catalogue[] = {
	{ "too many il bytes", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_PROFILE | REASON_SIZE,
	  "The callee is larger than the JIT considers: 128 IL bytes, or up to 1,024 with "
	  "profile data." },
	{ "too many basic blocks", REASON_IN_CALLEE,
	  REASON_ACTIONABLE | REASON_PROFILE | REASON_SIZE,
	  "The callee has more branches than the JIT considers without profile data: about 7 "
	  "blocks, and more when constant arguments fold some away." },
	{ "unprofitable inline", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_PROFILE,
	  "The JIT weighed the growth in code against the gain at this call, and declined. "
	  "Loops, constant arguments and profile data raise the gain." },
	{ "exceeds profit threshold", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_PROFILE,
	  "The estimated growth in code outweighs the gain." },
	{ "too many arguments", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee takes more than 32 arguments." },
	{ "too many locals", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_PROFILE | REASON_BUDGET,
	  "Either the callee has more than 32 locals, or the root has already taken on as many "
	  "locals as the JIT tracks, from earlier inlines." },
	{ "maxstack too big", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee's evaluation stack is deeper than the inliner allows." },
	{ "has exception handling", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_HANDLER,
	  "The callee has a try block. A using, a lock and most foreach loops make one. .NET 10 "
	  "can inline a finally and a catch with `when`, but no other catch." },
	{ "has endfilter", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_HANDLER,
	  "The callee has an exception filter: catch with when." },
	{ "has endfinally", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_HANDLER,
	  "The callee has a finally block." },
	{ "has leave", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_HANDLER,
	  "The callee leaves a try block." },
	{ "callee has eh, eh table is full", REASON_AT_CALL_SITE,
	  REASON_ACTIONABLE | REASON_PROFILE | REASON_BUDGET | REASON_HANDLER,
	  "The root has no room for the callee's exception handlers." },
	{ "noinline per IL/cached result", REASON_IN_CALLEE, REASON_CACHED,
	  "The callee is marked NoInlining, is a dynamic method, or was refused earlier in this "
	  "process, and the JIT remembered only that." },
	{ "Inlinee is marked as no inline", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee has [MethodImpl(MethodImplOptions.NoInlining)]." },
	{ "does not return", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee always throws. The JIT keeps it as a call and moves that call out of the "
	  "hot path." },
	{ "no return opcode", REASON_IN_CALLEE, REASON_HARMLESS, "The callee never returns." },
	{ "is synchronized", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee has MethodImplOptions.Synchronized." },
	{ "localloc size too large", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee's stackalloc cannot become a local: it is over 32 bytes, or the call is in a loop." },
	{ "localloc size unknown", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee's stackalloc has a size that is not a constant at this call." },
	{ "within loop, has localloc", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee has a stackalloc, which inlined into this loop would grow the stack on "
	  "each pass." },
	{ "explicit tail prefix in callee", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_SETTING,
	  "The callee makes a call with the .tail prefix, as F# emits." },
	{ "explicit tail prefix", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_SETTING,
	  "This call has the .tail prefix, which the JIT honours instead of inlining." },
	{ "managed varargs", REASON_IN_CALLEE, REASON_ACTIONABLE, "The callee takes __arglist." },
	{ "native varargs", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee takes C variable arguments." },
	{ "can't embed varargs cookie", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee makes a call with __arglist that cannot be moved into another method." },
	{ "has no body", REASON_IN_CALLEE, REASON_INDIRECT,
	  "The callee has no IL to inline: it is the Invoke through which a delegate is called, is "
	  "extern, or is part of the runtime." },
	{ "cannot get method info", REASON_IN_CALLEE, REASON_INDIRECT,
	  "The runtime has no IL to give the JIT: the callee is a delegate's Invoke, extern, or "
	  "part of the runtime." },
	{ "is array method", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee is an accessor or constructor of a multidimensional array, which the "
	  "runtime supplies." },
	{ "has unmanaged calling convention", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee is native code, reached by P/Invoke, so there is no IL to inline." },
	{ "uses stack crawl mark", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee looks for its caller on the stack, as Type.GetType and Assembly.Load do." },
	{ "Inlinee requires a security object (or contains StackCrawlMark)", REASON_IN_CALLEE,
	  REASON_HARMLESS,
	  "The callee looks for its caller on the stack, as Type.GetType and Assembly.Load do." },
	{ "uses AsyncCallContinuation intrinsic", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee is an async method, called by the thunk that wraps it in a task for callers "
	  "that do not await it. It always stays a call there." },
	{ "has null pointer for ldelem", REASON_IN_CALLEE, 0,
	  "With this call's arguments, the callee would index a null array." },
	{ "ldfld needs helper", REASON_IN_CALLEE, REASON_EXACT_TYPES,
	  "The callee reads a field through a runtime helper that needs the callee's own "
	  "context." },
	{ "stfld needs helper", REASON_IN_CALLEE, 0,
	  "The callee writes a field through a runtime helper that needs the callee's own "
	  "context." },
	{ "ldsfld of value class", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee reads a static field of a struct type, which this runtime does not inline "
	  "unasked." },
	{ "unsupported opcode", REASON_IN_CALLEE, 0,
	  "The callee has an instruction that the inliner does not take, such as the rethrow of "
	  "a bare `throw;`, jmp or arglist." },
	{ "invalid argument number", REASON_IN_CALLEE, 0,
	  "The callee's IL names an argument that it does not have." },
	{ "invalid local number", REASON_IN_CALLEE, 0,
	  "The callee's IL names a local that it does not have." },
	{ "compilation error", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "Reading the callee failed, usually because a type or an assembly that it names could "
	  "not be loaded." },
	{ "failed to compile", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The JIT met an error while it inlined the callee here." },
	{ "has ldstr VM restriction", REASON_IN_CALLEE, 0,
	  "The callee loads a string literal that cannot be shared with this caller's assembly." },
	{ "Inlinee is MethodImpl'd by another method within the same type", REASON_IN_CALLEE, 0,
	  "Metadata replaces the callee's body with that of another method of its type." },
	{ "Inlinee is debuggable", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_SETTING,
	  "The callee's assembly is a Debug build, or a debugger turned its optimisation off." },
	{ "Inlinee is NoMetadata", REASON_IN_CALLEE, 0,
	  "The callee was generated at run time: a DynamicMethod, a compiled expression or a "
	  "stub." },
	{ "Inlinee has restrictions the JIT doesn't want", REASON_IN_CALLEE, 0,
	  "The runtime allows this inline only on conditions that the JIT cannot meet." },
	{ "noinline per VM", REASON_IN_RUNTIME, 0,
	  "The runtime, not the JIT, forbade this inline. Its own reason is reported "
	  "separately." },
	{ "debug codegen", REASON_IN_CALLER, REASON_ACTIONABLE,
	  "The caller is compiled without optimisation, for debugging." },
	{ "uses NextCallReturnAddress intrinsic", REASON_IN_CALLER, REASON_HARMLESS,
	  "The caller is one of the runtime's stubs, as for reflection's Invoke, and needs this "
	  "call to stay a call." },
	{ "Inlinee and root method have different wrapped exception behavior", REASON_AT_CALL_SITE,
	  REASON_ACTIONABLE,
	  "The callee has a catch block, and its assembly and the root's differ in "
	  "RuntimeCompatibility(WrapNonExceptionThrows)." },
	{ "target not direct", REASON_AT_CALL_SITE,
	  REASON_ACTIONABLE | REASON_PROFILE | REASON_INDIRECT,
	  "A virtual or interface call whose target the JIT could not work out." },
	{ "virtual", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_PROFILE | REASON_INDIRECT,
	  "A virtual call whose target the JIT could not work out." },
	{ "target not direct managed", REASON_AT_CALL_SITE, REASON_PROFILE | REASON_INDIRECT,
	  "The target is looked up at run time: the call goes through a function pointer, to a generic "
	  "virtual method, or to a static member of a type parameter." },
	{ "generic virtual", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_INDIRECT,
	  "A call to a virtual or interface method that has type parameters of its own. Each "
	  "such call looks its target up." },
	{ "call via ldvirtftn", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_INDIRECT,
	  "The target is looked up at run time, as for a generic virtual method." },
	{ "ldvirtfn on non-virtual", REASON_AT_CALL_SITE, 0,
	  "The callee takes the virtual address of a method that is not virtual." },
	{ "target is helper", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The JIT turned this call into one of the runtime's helpers." },
	{ "inline exceeds budget", REASON_AT_CALL_SITE,
	  REASON_ACTIONABLE | REASON_PROFILE | REASON_BUDGET,
	  "The root has used up the time that the JIT allows for inlining into it. Small roots "
	  "have small budgets, and later calls pay for earlier ones." },
	{ "too deep", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_PROFILE | REASON_BUDGET,
	  "The chain of inlined calls is 20 deep already." },
	{ "recursive", REASON_AT_CALL_SITE, REASON_PROFILE | REASON_HARMLESS,
	  "The callee is already being inlined further up this chain." },
	{ "implicit recursive tail call", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The method calls itself last, and the JIT prefers to make a loop of that." },
	{ "within catch region", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The call is in a catch block, where the JIT does not inline." },
	{ "within filter region", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The call is in an exception filter, where the JIT does not inline." },
	{ "within try region, pinned", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee pins memory with fixed, and the call is in a try block." },
	{ "PInvoke call site with EH", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "A call to native code is in a try block or a handler, where its transition cannot be "
	  "inlined." },
	{ "can't embed pinvoke cookie", REASON_AT_CALL_SITE, 0,
	  "The callee makes an unmanaged indirect call that cannot be moved into another "
	  "method." },
	{ "rarely called, has gc struct", REASON_AT_CALL_SITE, REASON_PROFILE | REASON_HARMLESS,
	  "The call is on a rare path, and the callee's structs with references would have to "
	  "be zeroed on every entry to the root." },
	{ "runtime dictionary lookup", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_EXACT_TYPES,
	  "The callee is generic code shared between reference types, and needs its exact type "
	  "arguments." },
	{ "complex handle access", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee needs a type or method handle that only its own generic context can give." },
	{ "can't class init", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_PROFILE,
	  "The callee's type has a static constructor that had not run, and the check for it "
	  "cannot be moved here." },
	{ "this pointer argument is null", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The JIT knows that the object is null at this call." },
	{ "argument can't bash to int", REASON_AT_CALL_SITE, 0,
	  "An argument is a reference where the callee takes an integer." },
	{ "argument can't bash to ref", REASON_AT_CALL_SITE, 0,
	  "An argument is an integer where the callee takes a reference." },
	{ "argument types incompatible", REASON_AT_CALL_SITE, 0,
	  "An argument's type does not fit the callee's parameter." },
	{ "return type mismatch", REASON_AT_CALL_SITE, 0,
	  "The callee returns another type than this call expects." },
	{ "argument is mkrefany", REASON_AT_CALL_SITE, 0, "An argument is made with __makeref." },
	{ "ldarga not on local var", REASON_AT_CALL_SITE, 0,
	  "The callee takes the address of an argument that is not a variable here." },
	{ "not inline candidate", REASON_AT_CALL_SITE, REASON_PROFILE,
	  "The JIT did not consider this call for inlining. It is often the fallback behind a "
	  "type check, or became direct too late." },
	{ "Callsite needs continuation handling", REASON_AT_CALL_SITE, 0,
	  "An await that the runtime implements must restore a context after this call." },
	{ "cross-boundary calli", REASON_AT_CALL_SITE, 0,
	  "The callee, in another assembly, makes an indirect call." },
	{ "cross-boundary security check", REASON_AT_CALL_SITE, 0,
	  "The callee, in another assembly, needs an access check." },
	{ "requires same this", REASON_AT_CALL_SITE, 0,
	  "The runtime allows this inline only when caller and callee have the same object." },
	{ "noinline per JitNoinline", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "DOTNET_JitNoInline turns inlining off." },
	{ "noinline per JitNoInlineRange", REASON_IN_RUNTIME, 0,
	  "DOTNET_JitNoInlineRange turns inlining off in this caller." },
	{ "limited by JitInlineLimit", REASON_IN_RUNTIME, 0,
	  "DOTNET_JitInlineLimit caps the number of inlines." },
	{ "skipped by complus request", REASON_IN_RUNTIME, 0,
	  "A JIT setting leaves this method to another compiler." },
	{ "rejected by log replay", REASON_IN_RUNTIME, 0,
	  "The JIT is replaying a log of inlines that lacks this one." },
	{ "random reject", REASON_IN_RUNTIME, REASON_PROFILE,
	  "The JIT is deciding at random, as a stress test." },
	{ "ReJIT request disabled inlining from caller", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "A profiler rewrote the caller, and turned inlining off in it." },
	{ "ReJIT methods cannot be inlined.", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "A profiler rewrote the callee." },
	{ "Profiler disabled inlining locally", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "A profiler forbade this inline." },
	{ "Profiler disabled inlining globally", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "A profiler turned inlining off in the whole process." },
	{ "Inlining is disabled in the compiled method's module by a profiler", REASON_IN_RUNTIME,
	  REASON_ACTIONABLE, "A profiler turned inlining off in the root's assembly." },
	/* .NET 11. /v1/reasons lists them in this order, so new ones go last. */
	{ REASON_AWAIT_TEXT, REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_AWAIT,
	  "The callee has an await. .NET 11 inlines an async method only if it has none, unless "
	  "DOTNET_JitAsyncInlining is 1." },
	{ "has await inside try region", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_AWAIT,
	  "The callee has an await in a try block, perhaps that of a using or a foreach." },
	{ "within try region, has await", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_AWAIT,
	  "The callee has an await, and this call is in a try block, perhaps that of a using or a "
	  "foreach." },
	{ "has await, root method is not async", REASON_AT_CALL_SITE, REASON_AWAIT,
	  "The callee can suspend, as one that calls AsyncHelpers.Await does, and the method being "
	  "compiled cannot." },
	{ "has async suspend", REASON_IN_CALLEE, REASON_HARMLESS | REASON_AWAIT,
	  "The callee is the part of an await that suspends its caller, and needs its own frame." },
	{ "Caller is async method and call is not a tail await", REASON_IN_CALLER, REASON_HARMLESS,
	  "This refuses a tail call, not an inline. An async method restores its contexts after "
	  "its last call, so it cannot jump to the callee." },
};

const size_t reason_catalogue_size = ARRAY_LENGTH(reason_catalogue);

const char *const reason_scope_names[] = { "callee", "caller", "call site", "runtime", NULL };

const struct reason_entry *reason_lookup(const char *text)
{
	for (size_t i = 0; text && i < reason_catalogue_size; i++)
		if (text_equal(reason_catalogue[i].text, text))
			return &reason_catalogue[i];
	return NULL;
}
