/* The commands that explain one method, and the catalogue of reasons. */
#include "cli/command.h"

#define METHOD_FORMS                                                                               \
	"METHOD is any dotted suffix (Total, Cart.Total), one overload ('Cart.Total(int)'), a\n"   \
	"line of a stack trace, a source line (Cart.cs:7) or a glob ('Shop.*').\n"

const struct command why_command = {
	.name = "why",
	.summary = "Explain each call in a method, and where the method was inlined or refused",
	.description = METHOD_FORMS,
	.operands = "METHOD",
	.min_operands = 1,
	.max_operands = 1,
	.route = "why",
	.operand_parameter = "q",
};

const struct command source_command = {
	.name = "source",
	.summary = "Print a method's source with the verdict of each call",
	.description =
		METHOD_FORMS "\nCarets (^) point at a call. A tilde (~) starts the statement "
			     "of a call that could not\nbe told apart within it.\n",
	.operands = "METHOD",
	.min_operands = 1,
	.max_operands = 1,
	.route = "source",
	.operand_parameter = "q",
};

const struct command il_command = {
	.name = "il",
	.summary = "Print a method's IL with the verdict of each call",
	.description = METHOD_FORMS "\nWhat the C# compiler added unasked is marked in square "
				    "brackets, such as [foreach].\n",
	.operands = "METHOD",
	.min_operands = 1,
	.max_operands = 1,
	.route = "il",
	.operand_parameter = "q",
};

const struct command reasons_command = {
	.name = "reasons",
	.summary = "List the reasons for refusing an inline, with counts, meanings and advice",
	.route = "reasons",
};
