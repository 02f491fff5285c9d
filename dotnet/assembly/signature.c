#include "dotnet/assembly/signature.h"

#include "dotnet/assembly/metadata.h"

#define KIND_MASK 0x0f
#define FLAG_GENERIC 0x10
#define FLAG_HAS_THIS 0x20
#define FLAG_EXPLICIT_THIS 0x40
#define ARRAY_RANK_MAX 32
#define TYPE_PARAMS_MAX UINT16_MAX

struct parser {
	struct span in;
	struct arena *arena;
	unsigned depth;
	size_t types_left; /* each takes a byte, which bounds what counts can make us allocate */
};

static const struct {
	const char *keyword;
	const char *name;
} primitives[] = {
	[ELEMENT_VOID] = { "void", "Void" },
	[ELEMENT_BOOLEAN] = { "bool", "Boolean" },
	[ELEMENT_CHAR] = { "char", "Char" },
	[ELEMENT_I1] = { "sbyte", "SByte" },
	[ELEMENT_U1] = { "byte", "Byte" },
	[ELEMENT_I2] = { "short", "Int16" },
	[ELEMENT_U2] = { "ushort", "UInt16" },
	[ELEMENT_I4] = { "int", "Int32" },
	[ELEMENT_U4] = { "uint", "UInt32" },
	[ELEMENT_I8] = { "long", "Int64" },
	[ELEMENT_U8] = { "ulong", "UInt64" },
	[ELEMENT_R4] = { "float", "Single" },
	[ELEMENT_R8] = { "double", "Double" },
	[ELEMENT_STRING] = { "string", "String" },
	[ELEMENT_TYPEDBYREF] = { "TypedReference", "TypedReference" },
	[ELEMENT_I] = { "nint", "IntPtr" },
	[ELEMENT_U] = { "nuint", "UIntPtr" },
	[ELEMENT_OBJECT] = { "object", "Object" },
};

const char *element_keyword(enum element_type kind)
{
	return kind < ARRAY_LENGTH(primitives) ? primitives[kind].keyword : NULL;
}

const char *element_type_name(enum element_type kind)
{
	return kind < ARRAY_LENGTH(primitives) ? primitives[kind].name : NULL;
}

/* II.23.2.8 */
static bool read_type_token(struct span *in, uint32_t *token)
{
	static const enum metadata_table tables[] = { TABLE_TYPE_DEF, TABLE_TYPE_REF,
						      TABLE_TYPE_SPEC };
	uint32_t value;

	if (!blob_unsigned(in, &value) || (value & 3) == 3 || value >> 2 > TOKEN_ROW_MAX)
		return false;
	*token = token_make(tables[value & 3], value >> 2);
	return true;
}

static bool skip_if(struct span *in, uint8_t byte)
{
	return span_starts_with(*in, span_of(&byte, 1)) && span_skip(in, 1);
}

static bool parse_type(struct parser *parser, struct sig_type *type);

static bool parse_element(struct parser *parser, struct sig_type *type)
{
	type->element = arena_alloc(parser->arena, sizeof(*type->element));
	return parse_type(parser, type->element);
}

/* `n_fixed` is NULL where no sentinel may stand. */
static bool parse_types(struct parser *parser, uint32_t count, struct sig_list *list,
			uint32_t *n_fixed)
{
	if (count > parser->types_left)
		return false;
	parser->types_left -= count;
	list->count = count;
	list->types = count ? arena_alloc(parser->arena, count * sizeof(*list->types)) : NULL;

	for (uint32_t i = 0; i < count; i++) {
		if (n_fixed && *n_fixed == count && skip_if(&parser->in, ELEMENT_SENTINEL))
			*n_fixed = i;
		if (!parse_type(parser, &list->types[i]))
			return false;
	}
	return true;
}

static bool parse_counted_types(struct parser *parser, struct sig_list *list)
{
	uint32_t count;

	return blob_unsigned(&parser->in, &count) && parse_types(parser, count, list, NULL);
}

/* II.23.2.1: what precedes the return type. */
static bool read_method_header(struct span *in, struct sig_method *method)
{
	uint8_t first;

	*method = (struct sig_method){ 0 };
	if (!span_u8(in, &first))
		return false;
	method->kind = first & KIND_MASK;
	method->has_this = first & FLAG_HAS_THIS;
	method->explicit_this = first & FLAG_EXPLICIT_THIS;
	if (method->kind > SIGNATURE_VARARG && method->kind != SIGNATURE_UNMANAGED)
		return false;
	if (first & FLAG_GENERIC && !blob_unsigned(in, &method->n_type_params))
		return false;
	return method->n_type_params <= TYPE_PARAMS_MAX && blob_unsigned(in, &method->n_fixed) &&
	       method->n_fixed <= in->size;
}

static bool parse_method(struct parser *parser, struct sig_method *method)
{
	return read_method_header(&parser->in, method) && parse_type(parser, &method->result) &&
	       parse_types(parser, method->n_fixed, &method->params, &method->n_fixed);
}

static bool skip_counted_numbers(struct span *in)
{
	uint32_t count;
	uint32_t number;

	if (!blob_unsigned(in, &count))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		if (!blob_unsigned(in, &number))
			return false;
	}
	return true;
}

/* II.23.2.13. Sizes and lower bounds are no part of a type's identity. */
static bool parse_array_shape(struct span *in, struct sig_type *type)
{
	if (!blob_unsigned(in, &type->number) || type->number == 0 || type->number > ARRAY_RANK_MAX)
		return false;
	if (!skip_counted_numbers(in))
		return false;
	return skip_counted_numbers(in);
}

static bool parse_instantiation(struct parser *parser, struct sig_type *type)
{
	return parse_element(parser, type) &&
	       (type->element->kind == ELEMENT_CLASS || type->element->kind == ELEMENT_VALUETYPE) &&
	       parse_counted_types(parser, &type->arguments);
}

/* Reads up to and including the byte that gives the type's kind. */
static bool parse_prefixes(struct parser *parser, struct sig_type *type)
{
	struct sig_modifier **tail = &type->modifiers;
	uint8_t byte;

	while (span_u8(&parser->in, &byte)) {
		if (byte == ELEMENT_PINNED) {
			type->pinned = true;
		} else if (byte == ELEMENT_CMOD_REQD || byte == ELEMENT_CMOD_OPT) {
			struct sig_modifier *modifier =
				arena_alloc(parser->arena, sizeof(*modifier));

			modifier->required = byte == ELEMENT_CMOD_REQD;
			if (!read_type_token(&parser->in, &modifier->token))
				return false;
			*tail = modifier;
			tail = &modifier->next;
		} else {
			type->kind = byte;
			return true;
		}
	}
	return false;
}

/* II.23.2.12 */
static bool parse_details(struct parser *parser, struct sig_type *type)
{
	switch (type->kind) {
	case ELEMENT_PTR:
	case ELEMENT_BYREF:
	case ELEMENT_SZARRAY:
		return parse_element(parser, type);
	case ELEMENT_VALUETYPE:
	case ELEMENT_CLASS:
		return read_type_token(&parser->in, &type->token);
	case ELEMENT_VAR:
	case ELEMENT_MVAR:
		return blob_unsigned(&parser->in, &type->number);
	case ELEMENT_ARRAY:
		return parse_element(parser, type) && parse_array_shape(&parser->in, type);
	case ELEMENT_GENERICINST:
		return parse_instantiation(parser, type);
	case ELEMENT_FNPTR:
		type->method = arena_alloc(parser->arena, sizeof(*type->method));
		return parse_method(parser, type->method);
	default:
		return element_keyword(type->kind) != NULL;
	}
}

static bool parse_type(struct parser *parser, struct sig_type *type)
{
	*type = (struct sig_type){ 0 };
	if (parser->depth == SIGNATURE_DEPTH_MAX)
		return false;

	parser->depth++;
	bool parsed = parse_prefixes(parser, type) && parse_details(parser, type);
	parser->depth--;
	return parsed;
}

static struct parser parser_of(struct span blob, struct arena *arena)
{
	if (blob.size > SIGNATURE_SIZE_MAX)
		blob.size = 0;
	return (struct parser){ .in = blob, .arena = arena, .types_left = blob.size };
}

bool signature_parse_method(struct span blob, struct arena *arena, struct sig_method *ret)
{
	struct parser parser = parser_of(blob, arena);

	return parse_method(&parser, ret);
}

bool signature_parse_field(struct span blob, struct arena *arena, struct sig_type *ret)
{
	struct parser parser = parser_of(blob, arena);

	return skip_if(&parser.in, SIGNATURE_FIELD) && parse_type(&parser, ret);
}

bool signature_parse_type(struct span blob, struct arena *arena, struct sig_type *ret)
{
	struct parser parser = parser_of(blob, arena);

	return parse_type(&parser, ret);
}

bool signature_parse_list(struct span blob, struct arena *arena, struct sig_list *ret)
{
	struct parser parser = parser_of(blob, arena);

	return (skip_if(&parser.in, SIGNATURE_LOCALS) ||
		skip_if(&parser.in, SIGNATURE_ARGUMENTS)) &&
	       parse_counted_types(&parser, ret);
}

bool signature_shape(struct span blob, struct sig_shape *ret)
{
	struct sig_method method;
	uint32_t modifier;
	uint8_t result;

	if (blob.size > SIGNATURE_SIZE_MAX || !read_method_header(&blob, &method))
		return false;
	while (skip_if(&blob, ELEMENT_CMOD_REQD) || skip_if(&blob, ELEMENT_CMOD_OPT)) {
		if (!read_type_token(&blob, &modifier))
			return false;
	}
	if (!span_u8(&blob, &result))
		return false;

	*ret = (struct sig_shape){
		/* An explicit `this` is counted among the parameters. */
		.has_this = method.has_this && !method.explicit_this,
		.returns_value = result != ELEMENT_VOID,
		.n_type_params = method.n_type_params,
		.n_params = method.n_fixed,
	};
	return true;
}

uint32_t signature_head_type(struct span blob)
{
	uint32_t token;

	skip_if(&blob, ELEMENT_GENERICINST);
	if (!skip_if(&blob, ELEMENT_CLASS) && !skip_if(&blob, ELEMENT_VALUETYPE))
		return 0;
	return read_type_token(&blob, &token) ? token : 0;
}
