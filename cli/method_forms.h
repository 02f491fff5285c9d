/* For the help of each command that takes a method. */
#pragma once

#define METHOD_FORMS                                                                               \
	"METHOD is any dotted suffix (Total, Cart.Total), one overload ('Cart.Total(int)'), a\n"   \
	"line of a stack trace, a source line (Cart.cs:7) or a glob ('Shop.*').\n"
