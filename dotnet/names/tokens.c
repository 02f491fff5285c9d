/* token_name_print(): the operands in an IL listing. */
#include "common/utf.h"
#include "dotnet/assembly/members.h"
#include "dotnet/names/types.h"

#define STRING_UNITS_SHOWN 200

static void print_string(const struct metadata *md, uint32_t token, struct buffer *out)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct span units = metadata_user_string(md, token);
	bool cut = span_slice(units, 0, 2 * STRING_UNITS_SHOWN + 2, &units);
	uint32_t character;

	buffer_add_utf16(&text, span_of(units.data, units.size - (cut ? 2 : 0)));
	buffer_add_char(out, '"');
	for (struct span in = buffer_span(&text); utf8_next(&in, &character);) {
		if (character == '"' || character == '\\')
			buffer_printf(out, "\\%c", (char)character);
		else if (character == '\n')
			buffer_add_text(out, "\\n");
		else if (character < ' ' || character == 0x7f)
			buffer_printf(out, "\\u%04x", character);
		else
			buffer_add_character(out, character);
	}
	buffer_add_text(out, cut ? "\"..." : "\"");
}

static void substitute(struct sig_type *type, struct sig_list of_type, struct sig_list of_method);

static void substitute_all(struct sig_list list, struct sig_list of_type, struct sig_list of_method)
{
	for (uint32_t i = 0; i < list.count; i++)
		substitute(&list.types[i], of_type, of_method);
}

/* A member's signature speaks of its own type parameters, not those of the method that uses it. */
static void substitute(struct sig_type *type, struct sig_list of_type, struct sig_list of_method)
{
	if (type->kind == ELEMENT_VAR || type->kind == ELEMENT_MVAR) {
		struct sig_list arguments = type->kind == ELEMENT_VAR ? of_type : of_method;

		if (type->number < arguments.count)
			*type = arguments.types[type->number];
		return;
	}
	if (type->element)
		substitute(type->element, of_type, of_method);
	substitute_all(type->arguments, of_type, of_method);
	if (type->method) {
		substitute(&type->method->result, of_type, of_method);
		substitute_all(type->method->params, of_type, of_method);
	}
}

static struct sig_list parent_arguments(struct type_printer *printer, uint32_t parent)
{
	struct sig_type type;

	if (token_table(parent) == TABLE_TYPE_SPEC &&
	    signature_parse_type(metadata_blob(printer->md, parent, COL_TYPE_SPEC_SIGNATURE),
				 printer->scratch, &type))
		return type.arguments;
	return (struct sig_list){ 0 };
}

static void print_member(struct type_printer *printer, const struct member *member)
{
	struct sig_list of_method;
	struct sig_method signature;

	print_type_token(printer, member->parent);
	buffer_add_char(printer->out, '.');
	print_identifier(printer, span_of_text(member->name));
	if (!signature_parse_method(member->signature, printer->scratch, &signature))
		return;

	if (!signature_parse_list(member->arguments, printer->scratch, &of_method))
		of_method = (struct sig_list){ 0 };
	print_type_arguments(printer, of_method);
	substitute_all(signature.params, parent_arguments(printer, member->parent), of_method);
	printer->params_of = member->token;
	print_parameters(printer, &signature);
}

/* calli's operand. */
static void print_call_signature(struct type_printer *printer, uint32_t token)
{
	struct span blob = metadata_blob(printer->md, token, COL_STANDALONE_SIG_SIGNATURE);
	struct sig_method method;

	if (signature_parse_method(blob, printer->scratch, &method))
		print_type(printer, &(struct sig_type){ .kind = ELEMENT_FNPTR, .method = &method });
	else
		buffer_add_char(printer->out, '?');
}

void token_name_print(const struct metadata *md, uint32_t token, uint32_t context,
		      struct buffer *out)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct type_printer printer = type_printer_new(md, context, &scratch, out);
	struct member member;

	if (token_table(token) == TABLE_USER_STRING)
		print_string(md, token, out);
	else if (token_table(token) == TABLE_STANDALONE_SIG)
		print_call_signature(&printer, token);
	else if (metadata_member(md, token, &member))
		print_member(&printer, &member);
	else
		print_type_token(&printer, token);
}
