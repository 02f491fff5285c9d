/* Every reason that .NET 6 to 11 can give. The JIT uses a few texts for more than one scope. */
#include "dotnet/jit/reasons.h"

#include "common/text.h"

static const char move_handler_advice[] =
	"Move the try block, or the using, lock or foreach behind it, into a method of its "
	"own, and keep the common path in a small method that calls it. AggressiveInlining "
	"does not help.";
static const char make_direct_advice[] =
	"Seal the class, call through the concrete type, or pass a struct as a constrained "
	"generic argument. With dynamic PGO (the default from .NET 8) a hot call with one "
	"dominant target is inlined behind a type check.";
static const char mismatch_advice[] =
	"Look for Unsafe.As, pointer casts or generated IL that pass one type as another, and "
	"make the types agree.";
static const char bad_il_advice[] =
	"The C# compiler does not emit such IL: check the tool that generated or rewrote this "
	"assembly.";
static const char nothing_advice[] = "Nothing to do: no change to your code lifts this.";
static const char debug_jit_advice[] =
	"Only a checked build of the JIT gives this reason. Remove the DOTNET_Jit setting "
	"behind it.";
static const char profiler_advice[] =
	"A profiler or an APM agent asked for this. If the call is hot, review what "
	"CORECLR_PROFILER instruments.";
static const char no_varargs_advice[] = "Replace __arglist with overloads or a params span.";
static const char shared_generic_advice[] =
	"Inline the generic caller too (AggressiveInlining), so that the JIT sees exact "
	"types; or use a struct as the type argument; or move the hot code out of the generic "
	"type. .NET 9 lifts most of these.";
static const char release_advice[] =
	"Build with -c Release, and run without a debugger that turns optimisation off.";
static const char stack_crawl_advice[] =
	"Leave it: the method must find its caller on the stack. Keep its result instead of "
	"calling it often.";
static const char field_helper_advice[] =
	"Rare. If the call is hot, access the field in the caller and pass its value.";
static const char await_advice[] =
	"If it mostly finishes without waiting, handle that case in a small method that has no "
	"await, and let that method return the task of the one that does.";

const struct reason_entry reason_catalogue[] = {
	{ "too many il bytes", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_PROFILE | REASON_SIZE,
	  "The callee is larger than the JIT considers: 128 IL bytes, or up to 1,024 with "
	  "profile data.",
	  "Move its rare paths, such as throws and logging, into a method of their own. If the "
	  "whole body is hot, try AggressiveInlining and measure." },
	{ "too many basic blocks", REASON_IN_CALLEE,
	  REASON_ACTIONABLE | REASON_PROFILE | REASON_SIZE,
	  "The callee has more branches than the JIT considers without profile data: about 7 "
	  "blocks, and more when constant arguments fold some away.",
	  "Keep the common case in a small method and move the other branches out, or try "
	  "AggressiveInlining and measure." },
	{ "unprofitable inline", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_PROFILE,
	  "The JIT weighed the growth in code against the gain at this call, and declined. "
	  "Loops, constant arguments and profile data raise the gain.",
	  "It is often right. If the call is hot, shrink the callee or mark it AggressiveInlining, "
	  "and measure." },
	{ "exceeds profit threshold", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_PROFILE,
	  "The estimated growth in code outweighs the gain.",
	  "If the call is hot, shrink the callee or mark it AggressiveInlining, and measure." },
	{ "too many arguments", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee takes more than 32 arguments.",
	  "Pass them together in a struct, by reference." },
	{ "too many locals", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_PROFILE | REASON_BUDGET,
	  "Either the callee has more than 32 locals, or the root has already taken on as many "
	  "locals as the JIT tracks, from earlier inlines.",
	  "If the callee has few locals, the root is too large: split it, or remove "
	  "AggressiveInlining from the large methods that it inlines." },
	{ "maxstack too big", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee's evaluation stack is deeper than the inliner allows.",
	  "Break its longest expression or argument list into steps." },
	{ "has exception handling", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_HANDLER,
	  "The callee has a try block. A using, a lock and most foreach loops make one. .NET 10 "
	  "can inline try/finally, but not a typed catch.",
	  move_handler_advice },
	{ "has endfilter", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_HANDLER,
	  "The callee has an exception filter: catch with when.", move_handler_advice },
	{ "has endfinally", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_HANDLER,
	  "The callee has a finally block.", move_handler_advice },
	{ "has leave", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_HANDLER,
	  "The callee leaves a try block.", move_handler_advice },
	{ "callee has eh, eh table is full", REASON_AT_CALL_SITE,
	  REASON_ACTIONABLE | REASON_PROFILE | REASON_BUDGET | REASON_HANDLER,
	  "The root has no room for the callee's exception handlers.",
	  "Split the root, which has a great many try blocks." },
	{ "noinline per IL/cached result", REASON_IN_CALLEE, REASON_CACHED,
	  "The callee is marked NoInlining, or the JIT refused it earlier in this process and "
	  "remembered only that.",
	  "Ask why for the callee: the first refusal has the real reason." },
	{ "Inlinee is marked as no inline", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee has [MethodImpl(MethodImplOptions.NoInlining)].",
	  "Someone asked for this, usually to keep a rare path out of its callers. If the call "
	  "is hot, remove the attribute and measure." },
	{ "does not return", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee always throws. The JIT keeps it as a call and moves that call out of the "
	  "hot path.",
	  "Nothing to do: this is how a throw helper should work." },
	{ "no return opcode", REASON_IN_CALLEE, REASON_HARMLESS, "The callee never returns.",
	  "Nothing to do: such a call runs at most once." },
	{ "is synchronized", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee has MethodImplOptions.Synchronized.",
	  "Take the lock in the caller, around many calls, or use an atomic operation." },
	{ "localloc size too large", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee's stackalloc is too large to become a local: over 32 bytes.",
	  "Allocate the buffer in the caller and pass a span." },
	{ "localloc size unknown", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee's stackalloc has a size that is not a constant at this call.",
	  "Allocate the buffer in the caller and pass a span." },
	{ "within loop, has localloc", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee has a stackalloc, which inlined into this loop would grow the stack on "
	  "each pass.",
	  "Allocate the buffer once, before the loop, and pass a span." },
	{ "explicit tail prefix in callee", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee makes a call with the .tail prefix, as F# emits.",
	  "In F#, build with --tailcalls- where deep recursion does not depend on it, or mark "
	  "the function inline." },
	{ "explicit tail prefix", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "This call has the .tail prefix, which the JIT honours instead of inlining.",
	  "In F#, build with --tailcalls- where deep recursion does not depend on it, or mark "
	  "the function inline." },
	{ "managed varargs", REASON_IN_CALLEE, REASON_ACTIONABLE, "The callee takes __arglist.",
	  no_varargs_advice },
	{ "native varargs", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee takes C variable arguments.", no_varargs_advice },
	{ "can't embed varargs cookie", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee makes a call with __arglist that cannot be moved into another method.",
	  no_varargs_advice },
	{ "has no body", REASON_IN_CALLEE, REASON_INDIRECT,
	  "The callee has no IL: it is a delegate's Invoke, extern, or part of the runtime.",
	  nothing_advice },
	{ "cannot get method info", REASON_IN_CALLEE, REASON_INDIRECT,
	  "The runtime has no IL to give the JIT: the callee is a delegate's Invoke, extern, or "
	  "part of the runtime.",
	  nothing_advice },
	{ "is array method", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee is an accessor or constructor of a multidimensional array, which the "
	  "runtime supplies.",
	  "Nothing to do: the JIT expands most of these itself." },
	{ "has unmanaged calling convention", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee is native code, reached by P/Invoke, so there is no IL to inline.",
	  "Nothing to do about inlining. If the call is hot, do more work in each one." },
	{ "uses stack crawl mark", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee looks for its caller on the stack, as Type.GetType and Assembly.Load do.",
	  stack_crawl_advice },
	{ "Inlinee requires a security object (or contains StackCrawlMark)", REASON_IN_CALLEE,
	  REASON_HARMLESS,
	  "The callee looks for its caller on the stack, as Type.GetType and Assembly.Load do.",
	  stack_crawl_advice },
	{ "uses AsyncCallContinuation intrinsic", REASON_IN_CALLEE, REASON_HARMLESS,
	  "The callee is an async method, called by the thunk that wraps it in a task for callers "
	  "that do not await it. It always stays a call there.",
	  "Nothing to do: a call that is awaited at once does not pass through the thunk." },
	{ "has null pointer for ldelem", REASON_IN_CALLEE, 0,
	  "With this call's arguments, the callee would index a null array.",
	  "Check the argument: this path would throw." },
	{ "ldfld needs helper", REASON_IN_CALLEE, 0,
	  "The callee reads a field through a runtime helper that needs the callee's own "
	  "context.",
	  field_helper_advice },
	{ "stfld needs helper", REASON_IN_CALLEE, 0,
	  "The callee writes a field through a runtime helper that needs the callee's own "
	  "context.",
	  field_helper_advice },
	{ "ldsfld of value class", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee reads a static field of a struct type, which this runtime does not inline "
	  "unasked.",
	  "Mark the callee AggressiveInlining, or read the field in the caller." },
	{ "unsupported opcode", REASON_IN_CALLEE, 0,
	  "The callee has an instruction that the inliner does not take, such as the rethrow of "
	  "a bare `throw;`, jmp or arglist.",
	  "Move that instruction's path into a method of its own." },
	{ "invalid argument number", REASON_IN_CALLEE, 0,
	  "The callee's IL names an argument that it does not have.", bad_il_advice },
	{ "invalid local number", REASON_IN_CALLEE, 0,
	  "The callee's IL names a local that it does not have.", bad_il_advice },
	{ "compilation error", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "Reading the callee failed, usually because a type or an assembly that it names could "
	  "not be loaded.",
	  "Check that everything the callee uses is deployed, or move the optional dependency "
	  "into a method of its own." },
	{ "failed to compile", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The JIT met an error while it inlined the callee here.",
	  "Check that everything the callee uses is deployed and that its IL is valid." },
	{ "has ldstr VM restriction", REASON_IN_CALLEE, 0,
	  "The callee loads a string literal that cannot be shared with this caller's assembly.",
	  nothing_advice },
	{ "Inlinee is MethodImpl'd by another method within the same type", REASON_IN_CALLEE, 0,
	  "Metadata replaces the callee's body with that of another method of its type.",
	  "Call the overriding method directly." },
	{ "Inlinee is debuggable", REASON_IN_CALLEE, REASON_ACTIONABLE,
	  "The callee's assembly is a Debug build, or a debugger turned its optimisation off.",
	  release_advice },
	{ "Inlinee is NoMetadata", REASON_IN_CALLEE, 0,
	  "The callee was generated at run time: a DynamicMethod, a compiled expression or a "
	  "stub.",
	  "If the call is hot, generate the code at build time with a source generator." },
	{ "Inlinee has restrictions the JIT doesn't want", REASON_IN_CALLEE, 0,
	  "The runtime allows this inline only on conditions that the JIT cannot meet.",
	  nothing_advice },
	{ "noinline per VM", REASON_IN_RUNTIME, 0,
	  "The runtime, not the JIT, forbade this inline. Its own reason is reported "
	  "separately.",
	  "Look for a Debug build, a debugger or a profiler." },
	{ "debug codegen", REASON_IN_CALLER, REASON_ACTIONABLE,
	  "The caller is compiled without optimisation, for debugging.", release_advice },
	{ "uses NextCallReturnAddress intrinsic", REASON_IN_CALLER, REASON_HARMLESS,
	  "The caller is one of the runtime's stubs, as for reflection's Invoke, and needs this "
	  "call to stay a call.",
	  "Nothing to do. If reflection is hot, call through a delegate made with "
	  "CreateDelegate." },
	{ "Inlinee and root method have different wrapped exception behavior", REASON_AT_CALL_SITE,
	  REASON_ACTIONABLE,
	  "The callee has a catch block, and its assembly and the root's differ in "
	  "RuntimeCompatibility(WrapNonExceptionThrows).",
	  "Give both assemblies the same setting, or move the catch block out of the callee." },
	{ "target not direct", REASON_AT_CALL_SITE,
	  REASON_ACTIONABLE | REASON_PROFILE | REASON_INDIRECT,
	  "A virtual or interface call whose target the JIT could not work out.",
	  make_direct_advice },
	{ "virtual", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_PROFILE | REASON_INDIRECT,
	  "A virtual call whose target the JIT could not work out.", make_direct_advice },
	{ "target not direct managed", REASON_AT_CALL_SITE, REASON_PROFILE | REASON_INDIRECT,
	  "A call through a function pointer, or from .NET 10 to a generic virtual method.",
	  "If the call is hot, call the method by name, or pass a struct that implements an "
	  "interface as a generic argument." },
	{ "generic virtual", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_INDIRECT,
	  "A call to a virtual or interface method that has type parameters of its own. Each "
	  "such call looks its target up.",
	  "Move the type parameter from the method to the type, or make the method non-virtual." },
	{ "call via ldvirtftn", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_INDIRECT,
	  "The target is looked up at run time, as for a generic virtual method.",
	  "Move the type parameter from the method to the type, or make the method non-virtual." },
	{ "ldvirtfn on non-virtual", REASON_AT_CALL_SITE, 0,
	  "The callee takes the virtual address of a method that is not virtual.", nothing_advice },
	{ "target is helper", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The JIT turned this call into one of the runtime's helpers.", nothing_advice },
	{ "inline exceeds budget", REASON_AT_CALL_SITE,
	  REASON_ACTIONABLE | REASON_PROFILE | REASON_BUDGET,
	  "The root has used up the time that the JIT allows for inlining into it. Small roots "
	  "have small budgets, and later calls pay for earlier ones.",
	  "Look at the root's tree for large inlines, and remove AggressiveInlining from those "
	  "that do not need it; or mark a method in the middle NoInlining, which gives it a "
	  "budget of its own." },
	{ "too deep", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_PROFILE | REASON_BUDGET,
	  "The chain of inlined calls is 20 deep already.",
	  "Flatten the chain of wrappers, or mark a method in the middle NoInlining." },
	{ "recursive", REASON_AT_CALL_SITE, REASON_PROFILE | REASON_HARMLESS,
	  "The callee is already being inlined further up this chain.",
	  "If the recursion is hot, rewrite it as a loop." },
	{ "implicit recursive tail call", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The method calls itself last, and the JIT prefers to make a loop of that.",
	  "Nothing to do: a loop is better than an inline." },
	{ "within catch region", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The call is in a catch block, where the JIT does not inline.",
	  "Nothing to do: the exception costs far more than the call." },
	{ "within filter region", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The call is in an exception filter, where the JIT does not inline.",
	  "Nothing to do: the exception costs far more than the call." },
	{ "within try region, pinned", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee pins memory with fixed, and the call is in a try block.",
	  "Move the call out of the try block, or use spans in place of fixed." },
	{ "PInvoke call site with EH", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "A call to native code is in a try block or a handler, where its transition cannot be "
	  "inlined.",
	  "Wrap the native call in a small NoInlining method without a try block." },
	{ "can't embed pinvoke cookie", REASON_AT_CALL_SITE, 0,
	  "The callee makes an unmanaged indirect call that cannot be moved into another "
	  "method.",
	  nothing_advice },
	{ "rarely called, has gc struct", REASON_AT_CALL_SITE, REASON_PROFILE | REASON_HARMLESS,
	  "The call is on a rare path, and the callee's structs with references would have to "
	  "be zeroed on every entry to the root.",
	  "Nothing to do: inlining would slow the common path." },
	{ "runtime dictionary lookup", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee is generic code shared between reference types, and needs its exact type "
	  "arguments.",
	  shared_generic_advice },
	{ "complex handle access", REASON_AT_CALL_SITE, REASON_ACTIONABLE,
	  "The callee needs a type or method handle that only its own generic context can give.",
	  shared_generic_advice },
	{ "can't class init", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_PROFILE,
	  "The callee's type has a static constructor that had not run, and the check for it "
	  "cannot be moved here.",
	  "Replace the static constructor with field initialisers." },
	{ "this pointer argument is null", REASON_AT_CALL_SITE, REASON_HARMLESS,
	  "The JIT knows that the object is null at this call.",
	  "Check this path: it would throw, or can never run." },
	{ "argument can't bash to int", REASON_AT_CALL_SITE, 0,
	  "An argument is a reference where the callee takes an integer.", mismatch_advice },
	{ "argument can't bash to ref", REASON_AT_CALL_SITE, 0,
	  "An argument is an integer where the callee takes a reference.", mismatch_advice },
	{ "argument types incompatible", REASON_AT_CALL_SITE, 0,
	  "An argument's type does not fit the callee's parameter.", mismatch_advice },
	{ "return type mismatch", REASON_AT_CALL_SITE, 0,
	  "The callee returns another type than this call expects.", mismatch_advice },
	{ "argument is mkrefany", REASON_AT_CALL_SITE, 0, "An argument is made with __makeref.",
	  "Pass the value by ref to a generic method." },
	{ "ldarga not on local var", REASON_AT_CALL_SITE, 0,
	  "The callee takes the address of an argument that is not a variable here.",
	  "Copy the argument to a local before the call." },
	{ "not inline candidate", REASON_AT_CALL_SITE, REASON_PROFILE,
	  "The JIT did not consider this call for inlining. It is often the fallback behind a "
	  "type check, or became direct too late.",
	  nothing_advice },
	{ "Callsite needs continuation handling", REASON_AT_CALL_SITE, 0,
	  "An await that the runtime implements must restore a context after this call.",
	  nothing_advice },
	{ "cross-boundary calli", REASON_AT_CALL_SITE, 0,
	  "The callee, in another assembly, makes an indirect call.", nothing_advice },
	{ "cross-boundary security check", REASON_AT_CALL_SITE, 0,
	  "The callee, in another assembly, needs an access check.", nothing_advice },
	{ "requires same this", REASON_AT_CALL_SITE, 0,
	  "The runtime allows this inline only when caller and callee have the same object.",
	  nothing_advice },
	{ "noinline per JitNoinline", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "DOTNET_JitNoInline turns inlining off.",
	  "Remove DOTNET_JitNoInline from the environment." },
	{ "noinline per JitNoInlineRange", REASON_IN_RUNTIME, 0,
	  "DOTNET_JitNoInlineRange turns inlining off in this caller.", debug_jit_advice },
	{ "limited by JitInlineLimit", REASON_IN_RUNTIME, 0,
	  "DOTNET_JitInlineLimit caps the number of inlines.", debug_jit_advice },
	{ "skipped by complus request", REASON_IN_RUNTIME, 0,
	  "A JIT setting leaves this method to another compiler.", debug_jit_advice },
	{ "rejected by log replay", REASON_IN_RUNTIME, 0,
	  "The JIT is replaying a log of inlines that lacks this one.", debug_jit_advice },
	{ "random reject", REASON_IN_RUNTIME, REASON_PROFILE,
	  "The JIT is deciding at random, as a stress test.", debug_jit_advice },
	{ "ReJIT request disabled inlining from caller", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "A profiler rewrote the caller, and turned inlining off in it.", profiler_advice },
	{ "ReJIT methods cannot be inlined.", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "A profiler rewrote the callee.", profiler_advice },
	{ "Profiler disabled inlining locally", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "A profiler forbade this inline.", profiler_advice },
	{ "Profiler disabled inlining globally", REASON_IN_RUNTIME, REASON_ACTIONABLE,
	  "A profiler turned inlining off in the whole process.", profiler_advice },
	{ "Inlining is disabled in the compiled method's module by a profiler", REASON_IN_RUNTIME,
	  REASON_ACTIONABLE, "A profiler turned inlining off in the root's assembly.",
	  profiler_advice },
	/* .NET 11. /v1/reasons lists them in this order, so new ones go last. */
	{ REASON_AWAIT_TEXT, REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_AWAIT,
	  "The callee has an await. .NET 11 inlines an async method only if it has none, unless "
	  "DOTNET_JitAsyncInlining is 1.",
	  await_advice },
	{ "has await inside try region", REASON_IN_CALLEE, REASON_ACTIONABLE | REASON_AWAIT,
	  "The callee has an await in a try block, perhaps that of a using or a foreach.",
	  await_advice },
	{ "within try region, has await", REASON_AT_CALL_SITE, REASON_ACTIONABLE | REASON_AWAIT,
	  "The callee has an await, and this call is in a try block, perhaps that of a using or a "
	  "foreach.",
	  "Move the call out of the try block, or handle the case that does not wait in a method "
	  "that has no await." },
	{ "has await, root method is not async", REASON_AT_CALL_SITE, REASON_AWAIT,
	  "The callee can suspend, as one that calls AsyncHelpers.Await does, and the method being "
	  "compiled cannot.",
	  "Write await in an async method, and leave the calls to AsyncHelpers to the compiler." },
	{ "has async suspend", REASON_IN_CALLEE, REASON_HARMLESS | REASON_AWAIT,
	  "The callee is the part of an await that suspends its caller, and needs its own frame.",
	  "Nothing to do: it runs only when the await has to wait." },
	{ "Caller is async method and call is not a tail await", REASON_IN_CALLER, REASON_HARMLESS,
	  "This refuses a tail call, not an inline. An async method restores its contexts after "
	  "its last call, so it cannot jump to the callee.",
	  nothing_advice },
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
