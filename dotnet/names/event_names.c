/*
 * Names from the text of events, for methods whose metadata we lack. Types come in reflection's
 * syntax, N.Outer+In`1[System.Int32], and signatures in the IL assembler's,
 * "instance void  (int32,class N.List`1<!0>&)".
 */
#include "dotnet/names/function_pointer.h"
#include "dotnet/names/types.h"

#include "common/utf.h"

#include <ctype.h>

#define NESTING_MAX 32

struct reader {
	struct span in;
	struct buffer *out;
	unsigned depth;
};

/* Of two that start alike, the longer comes first. */
static const struct {
	const char *assembler;
	const char *csharp;
} primitives[] = {
	{ "unsigned int8", "byte" },  { "unsigned int16", "ushort" },
	{ "unsigned int32", "uint" }, { "unsigned int64", "ulong" },
	{ "unsigned int", "nuint" },  { "int8", "sbyte" },
	{ "int16", "short" },	      { "int32", "int" },
	{ "int64", "long" },	      { "int", "nint" },
	{ "float32", "float" },	      { "float64", "double" },
	{ "wchar", "char" },	      { "refany", "TypedReference" },
	{ "...", "__arglist" },
};

static bool skip_text(struct span *in, const char *text)
{
	return span_starts_with(*in, span_of_text(text)) && span_skip(in, strlen(text));
}

static bool next_is(struct span in, const char *characters)
{
	return in.size > 0 && strchr(characters, in.data[0]);
}

static bool is_full(const struct reader *reader)
{
	return reader->out->size >= METHOD_NAME_PART_MAX || reader->depth > NESTING_MAX;
}

/* Up to one of the characters. A backslash escapes, and so do the brackets of <Total>d__3. */
static struct span take_name(struct span *in, const char *ends)
{
	size_t open = 0;
	size_t size = 0;
	struct span name = *in;

	for (; size < in->size; size++) {
		char character = (char)in->data[size];

		if (character == '\\' && size + 1 < in->size)
			size++;
		else if (character == '<' && (open > 0 || size == 0 || in->data[size - 1] == '+'))
			open++;
		else if (character == '>' && open > 0)
			open--;
		else if (open == 0 && strchr(ends, character))
			break;
	}
	span_take(in, size, &name);
	return name;
}

static void add_name(struct buffer *out, struct span name)
{
	for (size_t i = 0; i < name.size && out->size < METHOD_NAME_PART_MAX; i++) {
		if (name.data[i] == '\\' && i + 1 < name.size)
			i++;
		buffer_add_char(out, (char)name.data[i]);
	}
}

static struct span without_namespace(struct span name)
{
	const uint8_t *bracket = memchr(name.data, '<', name.size);
	const uint8_t *dot =
		memrchr(name.data, '.', bracket ? (size_t)(bracket - name.data) : name.size);

	if (dot)
		span_skip(&name, (size_t)(dot - name.data) + 1);
	return name;
}

static const char *keyword_for(struct span name)
{
	if (!skip_text(&name, "System."))
		return NULL;
	for (enum element_type kind = ELEMENT_VOID; kind <= ELEMENT_OBJECT; kind++) {
		if (element_type_name(kind) &&
		    span_equal(name, span_of_text(element_type_name(kind))))
			return element_keyword(kind);
	}
	return span_equal(name, span_of_text("Decimal")) ? "decimal" : NULL;
}

static void add_short_name(struct buffer *out, struct span name)
{
	const char *keyword = keyword_for(name);

	if (keyword) {
		buffer_add_text(out, keyword);
		return;
	}
	name = without_namespace(name);
	do {
		struct span segment = take_name(&name, "+");

		take_arity(&segment);
		add_name(out, segment);
		if (name.size > 0)
			buffer_add_char(out, '.');
	} while (span_skip(&name, 1));
}

static bool starts_array(struct span in)
{
	return skip_text(&in, "[") && next_is(in, "],*.0123456789");
}

/* Arrays and pointers. Bounds, as in [0...,0...], are left out. */
static void copy_suffixes(struct reader *reader)
{
	uint8_t byte;

	while (!is_full(reader)) {
		if (skip_text(&reader->in, "*")) {
			buffer_add_char(reader->out, '*');
			continue;
		}
		if (!starts_array(reader->in))
			return;
		while (span_u8(&reader->in, &byte) && byte != ']') {
			if ((byte == '[' || byte == ',') && !is_full(reader))
				buffer_add_char(reader->out, (char)byte);
		}
		buffer_add_char(reader->out, ']');
	}
}

/* Items with commas between them, up to and including `close`. */
static void read_list(struct reader *reader, void (*read_item)(struct reader *), const char *close)
{
	reader->depth++;
	while (reader->in.size > 0 && !next_is(reader->in, close) && !is_full(reader)) {
		read_item(reader);
		if (!skip_text(&reader->in, ","))
			break;
		buffer_add_text(reader->out, ", ");
	}
	skip_text(&reader->in, close);
	reader->depth--;
}

static void read_reflection_type(struct reader *reader)
{
	add_short_name(reader->out, take_name(&reader->in, "[],*&"));
	if (!starts_array(reader->in) && skip_text(&reader->in, "[")) {
		buffer_add_char(reader->out, '<');
		read_list(reader, read_reflection_type, "]");
		buffer_add_char(reader->out, '>');
	}
	copy_suffixes(reader);
}

static void skip_qualifiers(struct span *in)
{
	for (;;) {
		if (skip_text(in, "required_modifier ") || skip_text(in, "optional_modifier "))
			take_name(in, " ");
		else if (!skip_text(in, " ") && !skip_text(in, "instance ") &&
			 !skip_text(in, "generic "))
			return;
	}
}

static bool read_primitive(struct reader *reader)
{
	for (size_t i = 0; i < ARRAY_LENGTH(primitives); i++) {
		if (skip_text(&reader->in, primitives[i].assembler)) {
			buffer_add_text(reader->out, primitives[i].csharp);
			return true;
		}
	}
	return false;
}

static void read_signature_type(struct reader *reader);

/* "fnptr void(int32)" becomes delegate*<int, void>. */
static void read_function_pointer(struct reader *reader)
{
	AUTO_BUFFER struct buffer result = { 0 };
	struct reader of_result = { reader->in, &result, reader->depth + 1 };

	if (!is_full(reader))
		read_signature_type(&of_result);
	reader->in = of_result.in;
	buffer_add_text(reader->out, "delegate*<");
	if (skip_text(&reader->in, "(") && !skip_text(&reader->in, ")")) {
		read_list(reader, read_signature_type, ")");
		buffer_add_text(reader->out, ", ");
	}
	buffer_printf(reader->out, "%s>", buffer_text(&result));
}

static void read_plain_type(struct reader *reader)
{
	static const char ends[] = "<>[](),*& ";
	struct span *in = &reader->in;

	if (skip_text(in, "fnptr ")) {
		read_function_pointer(reader);
	} else if (skip_text(in, "pMT: ")) {
		/* The address of the runtime's own record of a type. */
		take_name(in, ends);
		buffer_add_char(reader->out, '?');
	} else if (skip_text(in, "!")) {
		buffer_add_char(reader->out, skip_text(in, "!") ? 'M' : 'T');
		add_name(reader->out, take_name(in, ends));
	} else if (skip_text(in, "class ") || skip_text(in, "value class ") ||
		   !read_primitive(reader)) {
		add_short_name(reader->out, take_name(in, ends));
	}
}

static void read_signature_type(struct reader *reader)
{
	size_t start = reader->out->size;

	skip_qualifiers(&reader->in);
	read_plain_type(reader);
	if (skip_text(&reader->in, "<")) {
		buffer_add_char(reader->out, '<');
		read_list(reader, read_signature_type, ">");
		buffer_add_char(reader->out, '>');
	}
	copy_suffixes(reader);
	if (skip_text(&reader->in, "&")) {
		AUTO_FREE char *type = xstrdup(buffer_text(reader->out) + start);

		buffer_truncate(reader->out, start);
		buffer_printf(reader->out, "ref %s", type);
	}
}

/* Cutting may have split a character. */
static const char *take_valid(struct buffer *text, struct arena *arena)
{
	AUTO_BUFFER struct buffer valid = { 0 };

	buffer_add_valid_utf8(&valid, buffer_span(text));
	buffer_clear(text);
	return arena_strdup(arena, valid.size > 0 ? buffer_text(&valid) : "?");
}

/* The generic definition, as a MemberRef would name it: N.Outer<T0>.In<T1>. */
static void add_definition(struct buffer *out, struct span in)
{
	struct reader reader = { in, out, 0 };
	uint32_t number = 0;

	for (bool more = true; more && !is_full(&reader);) {
		struct span segment = take_name(&reader.in, "+[");
		uint32_t arity = take_arity(&segment);

		add_name(out, segment);
		for (uint32_t i = 0; i < arity && !is_full(&reader); i++)
			buffer_printf(out, "%sT%u%s", i == 0 ? "<" : ", ", number++,
				      i + 1 == arity ? ">" : "");
		more = skip_text(&reader.in, "+");
		if (more)
			buffer_add_char(out, '.');
	}
	copy_suffixes(&reader);
}

static void add_parameters(struct buffer *out, const char *signature)
{
	const char *open = strstr(signature, "  (");
	struct reader reader = { span_of_text(open ? open + 3 : "?"), out, 0 };

	buffer_add_char(out, '(');
	read_list(&reader, read_signature_type, ")");
	buffer_add_char(out, ')');
}

/* All of the signature counts, result and namespaces too, but for addresses. */
static int64_t hash_signature(const char *signature)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (struct span in = span_of_text(signature); in.size > 0;) {
		if (skip_text(&in, "pMT: ")) {
			while (in.size > 0 && isalnum(in.data[0]))
				span_skip(&in, 1);
			continue;
		}
		buffer_add(&text, in.data, 1);
		span_skip(&in, 1);
	}
	return method_name_hash(buffer_span(&text));
}

void method_name_of_event(const char *type, const char *name, const char *signature,
			  struct arena *arena, struct method_name *ret)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (strcmp(name, NO_METHOD) == 0) {
		*ret = (struct method_name){ FUNCTION_POINTER_TYPE, "Invoke", "(...)", "",
					     hash_signature(NO_METHOD) };
		return;
	}
	add_definition(&text, span_of_text(type));
	ret->type = take_valid(&text, arena);
	buffer_add(&text, name, strnlen(name, METHOD_NAME_PART_MAX));
	ret->name = take_valid(&text, arena);
	add_parameters(&text, signature);
	ret->signature = take_valid(&text, arena);
	ret->part = "";
	ret->signature_hash = hash_signature(signature);
}

const char *method_name_event_arguments(const char *type, struct arena *arena)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct reader reader = { span_of_text(type), &text, 0 };

	take_name(&reader.in, "[");
	if (starts_array(reader.in) || !skip_text(&reader.in, "["))
		return NULL;
	read_list(&reader, read_reflection_type, "]");
	return take_valid(&text, arena);
}
