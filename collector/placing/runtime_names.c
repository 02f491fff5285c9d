#include "collector/placing/runtime_names.h"

#include "common/hash.h"

#define NAME_PART_MAX 1024 /* the runtime loads no longer name */
#define SIGNATURE_TEXT_MAX 65536
#define ARRAY_RANK_MAX 32

struct printer {
	const struct metadata *metadata;
	struct buffer *out;
	uint64_t omitted;
};

static void add_label(struct buffer *out, struct type_label label)
{
	if (*label.name_space) {
		buffer_add(out, label.name_space, strnlen(label.name_space, NAME_PART_MAX));
		buffer_add_char(out, '.');
	}
	buffer_add(out, label.name, strnlen(label.name, NAME_PART_MAX));
}

void runtime_type_name(const struct metadata *metadata, uint32_t type, struct buffer *out)
{
	struct type_label labels[TYPE_NESTING_MAX];
	size_t count = 0;

	do {
		labels[count] = metadata_type_label(metadata, type);
		type = labels[count++].enclosing;
	} while (type && count < TYPE_NESTING_MAX);
	while (count-- > 0) {
		add_label(out, labels[count]);
		if (count > 0)
			buffer_add_char(out, '+');
	}
}

static void print_named(struct printer *printer, const char *prefix, uint32_t type)
{
	struct type_label label = metadata_type_label(printer->metadata, type);

	buffer_add_text(printer->out, prefix);
	add_label(printer->out, label);
	for (size_t depth = 0; label.enclosing && depth < TYPE_NESTING_MAX; depth++) {
		label = metadata_type_label(printer->metadata, label.enclosing);
		printer->omitted =
			hash_combine(printer->omitted,
				     hash_fast(label.name, strnlen(label.name, NAME_PART_MAX)));
	}
}

static const char *const simple_names[] = {
	[ELEMENT_VOID] = "void",	 [ELEMENT_BOOLEAN] = "bool",
	[ELEMENT_CHAR] = "wchar",	 [ELEMENT_I1] = "int8",
	[ELEMENT_U1] = "unsigned int8",	 [ELEMENT_I2] = "int16",
	[ELEMENT_U2] = "unsigned int16", [ELEMENT_I4] = "int32",
	[ELEMENT_U4] = "unsigned int32", [ELEMENT_I8] = "int64",
	[ELEMENT_U8] = "unsigned int64", [ELEMENT_R4] = "float32",
	[ELEMENT_R8] = "float64",	 [ELEMENT_STRING] = "class System.String",
	[ELEMENT_TYPEDBYREF] = "refany", [ELEMENT_I] = "int",
	[ELEMENT_U] = "unsigned int",	 [ELEMENT_OBJECT] = "class System.Object",
};

static void print_type(struct printer *printer, const struct sig_type *type);
static void print_method(struct printer *printer, const struct sig_method *method, const char *gap);

static void print_list(struct printer *printer, const char *brackets, struct sig_list list)
{
	buffer_add_char(printer->out, brackets[0]);
	for (uint32_t i = 0; i < list.count && printer->out->size < SIGNATURE_TEXT_MAX; i++) {
		if (i > 0)
			buffer_add_char(printer->out, ',');
		print_type(printer, &list.types[i]);
	}
	buffer_add_char(printer->out, brackets[1]);
}

static void print_array(struct printer *printer, const struct sig_type *type)
{
	print_type(printer, type->element);
	buffer_add_char(printer->out, '[');
	for (uint32_t i = 1; i < type->number && i < ARRAY_RANK_MAX; i++)
		buffer_add_char(printer->out, ',');
	buffer_add_char(printer->out, ']');
}

static void print_type(struct printer *printer, const struct sig_type *type)
{
	struct buffer *out = printer->out;

	for (const struct sig_modifier *at = type->modifiers; at && out->size < SIGNATURE_TEXT_MAX;
	     at = at->next) {
		print_named(printer, at->required ? "required_modifier " : "optional_modifier ",
			    at->token);
		buffer_add_char(out, ' ');
	}
	switch (type->kind) {
	case ELEMENT_VALUETYPE:
		print_named(printer, "value class ", type->token);
		break;
	case ELEMENT_CLASS:
		print_named(printer, "class ", type->token);
		break;
	case ELEMENT_PTR:
	case ELEMENT_BYREF:
		print_type(printer, type->element);
		buffer_add_char(out, type->kind == ELEMENT_PTR ? '*' : '&');
		break;
	case ELEMENT_SZARRAY:
	case ELEMENT_ARRAY:
		print_array(printer, type);
		break;
	case ELEMENT_VAR:
	case ELEMENT_MVAR:
		buffer_printf(out, "%s%u", type->kind == ELEMENT_VAR ? "!" : "!!", type->number);
		break;
	case ELEMENT_GENERICINST:
		print_type(printer, type->element);
		print_list(printer, "<>", type->arguments);
		break;
	case ELEMENT_FNPTR:
		buffer_add_text(out, "fnptr ");
		print_method(printer, type->method, "");
		break;
	default:
		if (type->kind < ARRAY_LENGTH(simple_names) && simple_names[type->kind])
			buffer_add_text(out, simple_names[type->kind]);
	}
}

static const char *const calling_conventions[] = {
	[SIGNATURE_CDECL] = "unmanaged cdecl ",
	[SIGNATURE_STDCALL] = "unmanaged stdcall ",
	[SIGNATURE_THISCALL] = "unmanaged thiscall ",
	[SIGNATURE_FASTCALL] = "unmanaged fastcall ",
	[SIGNATURE_VARARG] = "vararg ",
};

static void print_method(struct printer *printer, const struct sig_method *method, const char *gap)
{
	struct sig_list fixed = { method->n_fixed, method->params.types };

	if (method->has_this)
		buffer_add_text(printer->out, "instance ");
	if (method->n_type_params > 0)
		buffer_add_text(printer->out, "generic ");
	if (method->kind < ARRAY_LENGTH(calling_conventions) && calling_conventions[method->kind])
		buffer_add_text(printer->out, calling_conventions[method->kind]);
	printer->omitted = hash_combine(printer->omitted, method->n_type_params);
	print_type(printer, &method->result);
	buffer_add_text(printer->out, gap);
	print_list(printer, "()", fixed);
}

uint64_t runtime_signature(const struct metadata *metadata, const struct sig_method *signature,
			   struct buffer *out)
{
	struct printer printer = { .metadata = metadata, .out = out };

	print_method(&printer, signature, "  ");
	return printer.omitted;
}
