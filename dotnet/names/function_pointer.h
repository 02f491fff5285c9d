/* A call through a pointer names no method, in the IL or in events. */
#pragma once

/* What the runtime gives for each part of the name of a method that it does not know. */
#define NO_METHOD "<null>"
/* We name such a callee FUNCTION_POINTER_TYPE.Invoke(...). store/schema_2.sql repeats that. */
#define FUNCTION_POINTER_TYPE "<function pointer>"
