#include "dotnet/names/types.h"

#include "common/text.h"
#include "common/utf.h"
#include "dotnet/assembly/members.h"
#include "dotnet/names/stable.h"

#include <ctype.h>

#define ARITY_DIGITS_MAX 4
#define TUPLE_ITEMS_MAX 7 /* an eighth argument holds the rest */

/* A named type's arguments: those of an instantiation, or else its own parameters. */
struct type_arguments {
	const struct sig_list *given;
	struct token_range declared;
	uint32_t count;
};

struct type_printer type_printer_new(const struct metadata *md, uint32_t method,
				     struct arena *scratch, struct buffer *out)
{
	if (!metadata_has(md, TABLE_METHOD_DEF, method))
		method = 0;
	return (struct type_printer){
		.md = md,
		.scratch = scratch,
		.out = out,
		.limit = out->size + METHOD_NAME_PART_MAX,
		.type = metadata_declaring_type(md, method),
		.method = method,
		.params_of = method,
	};
}

static bool is_full(const struct type_printer *printer)
{
	return printer->out->size >= printer->limit;
}

void print_identifier(struct type_printer *printer, struct span text)
{
	if (is_full(printer))
		return;
	if (text.size > printer->limit - printer->out->size)
		text.size = printer->limit - printer->out->size;
	buffer_add_valid_utf8(printer->out, text);
}

static void print_text(struct type_printer *printer, const char *text)
{
	if (!is_full(printer))
		buffer_add_text(printer->out, text);
}

static void print_separator(struct type_printer *printer, uint32_t index)
{
	if (index > 0)
		print_text(printer, ", ");
}

uint32_t take_arity(struct span *name)
{
	size_t at = name->size;
	uint32_t arity = 0;

	while (at > 0 && name->size - at < ARITY_DIGITS_MAX && isdigit(name->data[at - 1]))
		at--;
	if (at == 0 || at == name->size || name->data[at - 1] != '`')
		return 0;
	for (size_t i = at; i < name->size; i++)
		arity = arity * 10 + (name->data[i] - '0');
	name->size = at - 1;
	return arity;
}

static void print_parameter_name(struct type_printer *printer, struct token_range declared,
				 uint32_t number, char anonymous)
{
	if (is_full(printer))
		return;
	if (number >= declared.end - declared.first) {
		buffer_printf(printer->out, "%c%u", anonymous, number);
		return;
	}

	const char *name =
		metadata_string(printer->md, declared.first + number, COL_GENERIC_PARAM_NAME);
	struct token_range owners = metadata_generic_params(printer->md, printer->owner);
	uint64_t copied;

	/* Visual Basic's closures call their owner's parameters $CLS0, $CLS1 and so on. */
	if (text_starts_with(name, "$CLS") &&
	    text_to_u64(name + strlen("$CLS"), UINT16_MAX, &copied) &&
	    copied < owners.end - owners.first)
		name = metadata_string(printer->md, owners.first + (uint32_t)copied,
				       COL_GENERIC_PARAM_NAME);
	/* An anonymous type has a parameter <Price>j__TPar for each property. */
	if (name[0] == '<' && text_ends_with(name, ">j__TPar"))
		print_identifier(printer, span_of(name + 1, strcspn(name + 1, ">")));
	else
		print_identifier(printer, span_of_text(name));
}

static void print_variable(struct type_printer *printer, uint32_t owner, uint32_t number,
			   char anonymous)
{
	print_parameter_name(printer, metadata_generic_params(printer->md, owner), number,
			     anonymous);
}

static void print_argument_run(struct type_printer *printer, const struct type_arguments *arguments,
			       uint32_t first, uint32_t count)
{
	if (count == 0)
		return;
	print_text(printer, "<");
	for (uint32_t i = 0; i < count && !is_full(printer); i++) {
		print_separator(printer, i);
		if (arguments->given)
			print_type(printer, &arguments->given->types[first + i]);
		else
			print_parameter_name(printer, arguments->declared, first + i, 'T');
	}
	print_text(printer, ">");
}

/* Fills `chain` from the type outward, and counts the parameters that the names declare. */
static size_t list_enclosing(const struct metadata *md, uint32_t type,
			     uint32_t chain[TYPE_NESTING_MAX], uint32_t *total_arity)
{
	size_t count = 0;

	*total_arity = 0;
	while (type && count < TYPE_NESTING_MAX) {
		struct type_label label = metadata_type_label(md, type);
		struct span name = span_of_text(label.name);

		*total_arity += take_arity(&name);
		chain[count++] = type;
		type = label.enclosing;
	}
	return count;
}

void print_compiled_name(struct type_printer *printer, uint32_t method)
{
	uint32_t chain[TYPE_NESTING_MAX];
	uint32_t arity;
	size_t depth = list_enclosing(printer->md, metadata_declaring_type(printer->md, method),
				      chain, &arity);

	while (depth-- > 0) {
		struct type_label label = metadata_type_label(printer->md, chain[depth]);

		if (label.name_space[0]) {
			print_identifier(printer, span_of_text(label.name_space));
			print_text(printer, ".");
		}
		print_identifier(printer, span_of_text(label.name));
		print_text(printer, ".");
	}
	print_identifier(printer,
			 span_of_text(metadata_string(printer->md, method, COL_METHOD_NAME)));
}

/* The lambdas of a Visual Basic query take anonymous types, whose numbers change with any edit. */
static struct span printed_type_name(struct type_printer *printer, uint32_t type, struct span name)
{
	if (printer->owner && span_starts_with(name, span_of_text("VB$AnonymousType_")))
		return span_of_text(ANONYMOUS_TYPE);
	if (printer->owner && span_starts_with(name, span_of_text("VB$AnonymousDelegate_")))
		return span_of_text("AnonymousDelegate");
	return stable_type_name(printer->md, type, name, printer->scratch);
}

/* Each enclosing type takes its share of the arguments: Outer<int>.Inner<string>. */
static void print_named(struct type_printer *printer, uint32_t type, const struct sig_list *given)
{
	struct type_arguments arguments = { .given = given };
	uint32_t chain[TYPE_NESTING_MAX];
	size_t depth = list_enclosing(printer->md, type, chain, &arguments.count);
	uint32_t used = 0;

	if (given) {
		arguments.count = given->count;
	} else if (token_table(type) == TABLE_TYPE_DEF) {
		arguments.declared = metadata_generic_params(printer->md, type);
		arguments.count = arguments.declared.end - arguments.declared.first;
	}

	while (depth-- > 0 && !is_full(printer)) {
		struct type_label label = metadata_type_label(printer->md, chain[depth]);
		struct span name = span_of_text(label.name);
		uint32_t arity = take_arity(&name);

		if (depth == 0 || arity > arguments.count - used)
			arity = arguments.count - used;
		if (printer->qualified && label.name_space[0]) {
			print_identifier(printer, span_of_text(label.name_space));
			print_text(printer, ".");
		}
		print_identifier(printer, printed_type_name(printer, chain[depth], name));
		print_argument_run(printer, &arguments, used, arity);
		used += arity;
		if (depth > 0)
			print_text(printer, ".");
	}
}

void print_type_token(struct type_printer *printer, uint32_t token)
{
	const struct metadata *md = printer->md;
	struct sig_type type;

	if (metadata_has(md, TABLE_TYPE_DEF, token) || metadata_has(md, TABLE_TYPE_REF, token))
		print_named(printer, token, NULL);
	else if (metadata_has(md, TABLE_TYPE_SPEC, token) &&
		 signature_parse_type(metadata_blob(md, token, COL_TYPE_SPEC_SIGNATURE),
				      printer->scratch, &type))
		print_type(printer, &type);
	else
		print_text(printer, "?");
}

static void print_type_list(struct type_printer *printer, struct sig_list list)
{
	for (uint32_t i = 0; i < list.count && !is_full(printer); i++) {
		print_separator(printer, i);
		print_type(printer, &list.types[i]);
	}
}

void print_type_arguments(struct type_printer *printer, struct sig_list arguments)
{
	struct type_arguments run = { .given = &arguments };

	print_argument_run(printer, &run, 0, arguments.count);
}

void print_type_parameters(struct type_printer *printer, uint32_t first, uint32_t count)
{
	if (first >= count)
		return;
	print_text(printer, "<");
	for (uint32_t number = first; number < count && !is_full(printer); number++) {
		print_separator(printer, number - first);
		print_variable(printer, printer->method, number, 'M');
	}
	print_text(printer, ">");
}

static void print_instantiation(struct type_printer *printer, const struct sig_type *type)
{
	struct type_label label = metadata_type_label(printer->md, type->element->token);
	bool in_system = strcmp(label.name_space, "System") == 0;
	uint32_t count = type->arguments.count;

	if (label.name[0] == '\0') {
		print_text(printer, "?");
	} else if (in_system && count == 1 && strcmp(label.name, "Nullable`1") == 0) {
		print_type(printer, &type->arguments.types[0]);
		print_text(printer, "?");
	} else if (in_system && count >= 2 && count <= TUPLE_ITEMS_MAX &&
		   text_starts_with(label.name, "ValueTuple`")) {
		print_text(printer, "(");
		print_type_list(printer, type->arguments);
		print_text(printer, ")");
	} else {
		print_named(printer, type->element->token, &type->arguments);
	}
}

static bool is_array(const struct sig_type *type)
{
	return type->kind == ELEMENT_SZARRAY || type->kind == ELEMENT_ARRAY;
}

/* C# writes the outermost array first: int[][,] is an array of matrices. */
static void print_array(struct type_printer *printer, const struct sig_type *type)
{
	const struct sig_type *element = type;

	while (is_array(element))
		element = element->element;
	print_type(printer, element);
	for (; is_array(type); type = type->element) {
		print_text(printer, type->kind == ELEMENT_ARRAY && type->number == 1 ? "[*" : "[");
		for (uint32_t i = 1; i < type->number; i++)
			print_text(printer, ",");
		print_text(printer, "]");
	}
}

static void print_function_pointer(struct type_printer *printer, const struct sig_method *method)
{
	bool managed = method->kind == SIGNATURE_DEFAULT || method->kind == SIGNATURE_VARARG;

	print_text(printer, managed ? "delegate*<" : "delegate* unmanaged<");
	print_type_list(printer, method->params);
	print_separator(printer, method->params.count);
	print_type(printer, &method->result);
	print_text(printer, ">");
}

static void print_by_kind(struct type_printer *printer, const struct sig_type *type)
{
	switch (type->kind) {
	case ELEMENT_PTR:
		print_type(printer, type->element);
		print_text(printer, "*");
		break;
	case ELEMENT_BYREF:
		print_text(printer, "ref ");
		print_type(printer, type->element);
		break;
	case ELEMENT_VALUETYPE:
	case ELEMENT_CLASS:
		/* The runtime allows no TypeSpec here, and one could name itself. */
		if (token_table(type->token) == TABLE_TYPE_SPEC)
			print_text(printer, "?");
		else if (metadata_type_is(printer->md, type->token, "System", "Decimal"))
			print_text(printer, "decimal");
		else
			print_type_token(printer, type->token);
		break;
	case ELEMENT_VAR:
		print_variable(printer, printer->type, type->number, 'T');
		break;
	case ELEMENT_MVAR:
		print_variable(printer, printer->method, type->number, 'M');
		break;
	case ELEMENT_ARRAY:
	case ELEMENT_SZARRAY:
		print_array(printer, type);
		break;
	case ELEMENT_GENERICINST:
		print_instantiation(printer, type);
		break;
	case ELEMENT_FNPTR:
		print_function_pointer(printer, type->method);
		break;
	default:
		print_text(printer, element_keyword(type->kind) ?: "?");
	}
}

void print_type(struct type_printer *printer, const struct sig_type *type)
{
	if (!is_full(printer))
		print_by_kind(printer, type);
}

/* Param rows are in order, but a parameter need not have one. */
static uint32_t find_param(const struct metadata *md, uint32_t method, uint32_t index)
{
	if (token_table(method) != TABLE_METHOD_DEF)
		return 0;

	struct token_range rows = metadata_list(md, method, COL_METHOD_PARAMS);
	for (uint32_t row = rows.first; row < rows.end && row - rows.first <= index + 1; row++) {
		if (metadata_number(md, row, COL_PARAM_SEQUENCE) == index + 1)
			return row;
	}
	return 0;
}

static const char *reference_keyword(const struct type_printer *printer, uint32_t index)
{
	static const char services[] = "System.Runtime.CompilerServices";
	const struct metadata *md = printer->md;
	uint32_t param = find_param(md, printer->params_of, index);
	uint32_t flags = metadata_number(md, param, COL_PARAM_FLAGS);

	if ((flags & (PARAM_ATTR_IN | PARAM_ATTR_OUT)) == PARAM_ATTR_OUT)
		return "out ";
	if (metadata_attribute(md, param, services, "IsReadOnlyAttribute", NULL))
		return "in ";
	if (metadata_attribute(md, param, services, "RequiresLocationAttribute", NULL))
		return "ref readonly ";
	return "ref ";
}

/* A local function gets its captured variables through parameters that the source lacks. */
static bool is_closure_parameter(const struct metadata *md, const struct sig_type *type)
{
	if (type->kind != ELEMENT_BYREF)
		return false;
	type = type->element->kind == ELEMENT_GENERICINST ? type->element->element : type->element;
	return text_starts_with(metadata_type_label(md, type->token).name, "<>c__DisplayClass");
}

void print_parameters(struct type_printer *printer, const struct sig_method *method)
{
	uint32_t n_printed = 0;

	print_text(printer, "(");
	for (uint32_t i = 0; i < method->n_fixed && !is_full(printer); i++) {
		const struct sig_type *type = &method->params.types[i];

		if (is_closure_parameter(printer->md, type))
			continue;
		print_separator(printer, n_printed++);
		if (type->kind == ELEMENT_BYREF) {
			print_text(printer, reference_keyword(printer, i));
			type = type->element;
		}
		print_type(printer, type);
	}
	if (method->kind == SIGNATURE_VARARG) {
		print_separator(printer, n_printed);
		print_text(printer, "__arglist");
	}
	print_text(printer, ")");
}

void type_name_print(const struct metadata *md, const struct sig_type *type, uint32_t context,
		     struct buffer *out)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct type_printer printer = type_printer_new(md, context, &scratch, out);

	print_type(&printer, type);
}
