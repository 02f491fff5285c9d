#include "dotnet/names/method_name.h"

#include "common/hash.h"
#include "common/text.h"
#include "dotnet/names/fsharp_owners.h"
#include "dotnet/names/generated.h"
#include "dotnet/names/overloads.h"
#include "dotnet/names/stable.h"

#define IDENTITY_SIZE_MAX ((size_t)16 * METHOD_NAME_PART_MAX)

struct method_namer {
	const struct metadata *md;
	struct generated_methods generated;
	struct overloads overloads;
	struct map identities; /* struct identity_key -> the hash; many methods share one */
	/* Methods are mostly named type by type. */
	uint32_t last_type;
	struct buffer last_type_text;
};

/* All that the identity of an ordinary method's signature depends on. */
struct identity_key {
	struct span signature;
	uint32_t style_number;
	uint16_t style_flags;
	uint16_t is_conversion;
};

/* The same text is printed twice: for people, and for the hash. */
struct name_writer {
	struct method_namer *namer;
	struct arena scratch;
	struct buffer text;
	bool for_identity;
};

struct method_namer *method_namer_new(const struct assembly *assembly)
{
	struct method_namer *namer = xcalloc(1, sizeof(*namer));

	namer->md = &assembly->metadata;
	namer->generated = generated_methods_of(assembly);
	namer->overloads.md = namer->md;
	return namer;
}

void method_namer_free(struct method_namer *namer)
{
	if (!namer)
		return;
	generated_methods_clear(&namer->generated);
	overloads_clear(&namer->overloads);
	map_free(&namer->identities);
	buffer_free(&namer->last_type_text);
	free(namer);
}

static void name_writer_clear(struct name_writer *writer)
{
	arena_free(&writer->scratch);
	buffer_free(&writer->text);
}

/* An identity has namespaces, and not what may be renamed freely, such as type parameters. */
static struct type_printer printer_for(struct name_writer *writer, uint32_t method)
{
	struct type_printer printer =
		type_printer_new(writer->namer->md, writer->for_identity ? 0 : method,
				 &writer->scratch, &writer->text);

	if (writer->for_identity) {
		printer.qualified = true;
		printer.limit = IDENTITY_SIZE_MAX;
	}
	return printer;
}

static const char *take_text(struct name_writer *writer, struct arena *arena)
{
	const char *text = arena_strndup(arena, buffer_text(&writer->text), writer->text.size);

	buffer_clear(&writer->text);
	return text;
}

static void write_type(struct name_writer *writer, const struct member *method)
{
	const struct metadata *md = writer->namer->md;
	struct type_printer printer = printer_for(writer, 0);

	printer.qualified = true;
	if (token_table(method->parent) == TABLE_MODULE_REF)
		print_identifier(&printer, span_of_text(metadata_string(md, method->parent,
									COL_MODULE_REF_NAME)));
	else
		print_type_token(&printer, method->type ? method->type : method->parent);
}

static const char *type_text(struct name_writer *writer, const struct member *method,
			     struct arena *arena)
{
	struct method_namer *namer = writer->namer;
	struct buffer *text = &namer->last_type_text;

	if (!method->type || method->type != namer->last_type) {
		write_type(writer, method);
		namer->last_type = method->type;
		buffer_clear(text);
		buffer_add(text, writer->text.data, writer->text.size);
		buffer_clear(&writer->text);
	}
	return arena_strndup(arena, buffer_text(text), text->size);
}

static struct signature_style style_of(struct method_namer *namer, const struct member *method)
{
	if (token_table(method->token) != TABLE_METHOD_DEF)
		return (struct signature_style){ 0 };
	return overloads_style(&namer->overloads, method->token);
}

static void write_signature(struct name_writer *writer, const struct member *method,
			    struct signature_style style)
{
	struct type_printer printer = printer_for(writer, method->token);

	print_signature(&printer, method, style, 0);
}

/* Outside a generic closure, a generated method repeats its owner's type parameters first. */
static uint32_t count_inherited(const struct metadata *md, uint32_t method, uint32_t owner)
{
	struct token_range own = metadata_generic_params(md, method);
	struct token_range owners = metadata_generic_params(md, owner);
	uint32_t count = 0;

	while (own.first + count < own.end && owners.first + count < owners.end &&
	       strcmp(metadata_string(md, own.first + count, COL_GENERIC_PARAM_NAME),
		      metadata_string(md, owners.first + count, COL_GENERIC_PARAM_NAME)) == 0)
		count++;
	return count;
}

static struct span member_name(const char *name)
{
	if (text_equal(name, FSHARP_SEQUENCE_STEP))
		return span_of_text("MoveNext");
	/* An iterator's finally blocks are <>m__Finally1 and so on. */
	return span_of_text(text_starts_with(name, "<>m__") ? name + strlen("<>m__") : name);
}

/* One step from the owner: ".lambda1(Item)", ".MoveNext()", ".closure1..ctor()". */
static void write_step(struct name_writer *writer, uint32_t method,
		       const struct generated_method *generated)
{
	const struct metadata *md = writer->namer->md;
	struct type_printer printer = printer_for(writer, method);
	struct member member;

	if (!metadata_member(md, method, &member))
		return;
	printer.owner = generated->owner;
	if (writer->for_identity)
		buffer_printf(&writer->text, "|%d", generated->kind);
	buffer_add_char(&writer->text, '.');

	switch (generated->kind) {
	case GENERATED_LAMBDA:
		buffer_printf(&writer->text, "lambda%u", generated->order);
		break;
	case GENERATED_ADAPTER:
		buffer_printf(&writer->text, "adapter%u", generated->order);
		break;
	case GENERATED_LOCAL_FUNCTION:
		print_identifier(&printer, local_function_name(member.name));
		if (generated->order > 1)
			buffer_printf(&writer->text, "#%u", generated->order);
		break;
	case GENERATED_CLOSURE:
		buffer_printf(&writer->text, "closure%u.", generated->order);
		print_identifier(&printer, member_name(member.name));
		break;
	case GENERATED_LAMBDA_CACHE:
		buffer_add_text(&writer->text, "lambdas");
		if (generated->order > 2) /* each holder has two constructors */
			buffer_printf(&writer->text, "#%u", (generated->order + 1) / 2);
		buffer_add_char(&writer->text, '.');
		print_identifier(&printer, member_name(member.name));
		break;
	case GENERATED_STATE_MACHINE:
		print_identifier(&printer, member_name(member.name));
		break;
	}
	if (text_equal(member.name, FSHARP_SEQUENCE_STEP))
		buffer_add_text(&writer->text, "()");
	else
		print_signature(&printer, &member, (struct signature_style){ 0 },
				count_inherited(md, method, generated->owner));
}

static void write_part(struct name_writer *writer, uint32_t method,
		       const struct generated_method *generated)
{
	if (!generated)
		return;
	if (generated->kind == GENERATED_STATE_MACHINE && generated->kickoff != generated->owner) {
		const struct generated_method *kickoff =
			generated_methods_find(&writer->namer->generated, generated->kickoff);

		if (kickoff)
			write_step(writer, generated->kickoff, kickoff);
	}
	write_step(writer, method, generated);
}

int64_t method_name_hash(struct span identity)
{
	uint8_t digest[SHA256_SIZE] = { 0 };
	struct span in = span_of(digest, sizeof(digest));
	uint64_t hash = 0;

	hash_sha256(identity, digest);
	span_u64(&in, &hash);
	return (int64_t)hash;
}

/* `generated` is NULL for a method that is to have no owner. */
static bool name_method(struct method_namer *namer, struct member owner,
			const struct generated_method *generated, struct arena *arena,
			struct method_name *ret)
{
	CLEANUP(name_writer_clear) struct name_writer writer = { .namer = namer };
	uint32_t method = owner.token;

	if (generated && !metadata_member(namer->md, generated->owner, &owner))
		return false;

	const struct signature_style style = style_of(namer, &owner);

	ret->type = type_text(&writer, &owner, arena);
	struct type_printer printer = printer_for(&writer, 0);
	print_identifier(&printer, stable_method_name(owner.name[0] ? owner.name : "?"));
	ret->name = take_text(&writer, arena);
	write_signature(&writer, &owner, style);
	ret->signature = take_text(&writer, arena);
	write_part(&writer, method, generated);
	ret->part = take_text(&writer, arena);

	const struct identity_key key = { owner.signature, style.number, style.flags,
					  is_conversion(owner.name) };
	int64_t *hash = &ret->signature_hash;
	bool is_new = true;

	if (!generated)
		hash = map_ensure(&namer->identities, &key, sizeof(key), sizeof(*hash), &is_new);
	if (is_new) {
		writer.for_identity = true;
		write_signature(&writer, &owner, style);
		write_part(&writer, method, generated);
		*hash = method_name_hash(buffer_span(&writer.text));
	}
	ret->signature_hash = *hash;
	return true;
}

static const struct generated_method *find_generated(struct method_namer *namer, uint32_t method)
{
	if (token_table(method) != TABLE_METHOD_DEF)
		return NULL;
	return generated_methods_find(&namer->generated, method);
}

bool method_name_of_token(struct method_namer *namer, uint32_t token, struct arena *arena,
			  struct method_name *ret)
{
	struct member method;

	return metadata_member(namer->md, token, &method) &&
	       token_table(method.token) != TABLE_FIELD &&
	       name_method(namer, method, find_generated(namer, method.token), arena, ret);
}

bool method_has_former_name(struct method_namer *namer, uint32_t token)
{
	if (namer->generated.is_csharp_only)
		return false;

	const struct generated_method *generated = find_generated(namer, token);
	return generated && generated->language != LANGUAGE_CSHARP;
}

bool method_former_name(struct method_namer *namer, uint32_t token, struct arena *arena,
			struct method_name *ret)
{
	struct member method;

	return method_has_former_name(namer, token) && metadata_member(namer->md, token, &method) &&
	       name_method(namer, method, NULL, arena, ret);
}

const char *method_compiled_name(struct method_namer *namer, uint32_t token, struct arena *arena)
{
	const struct metadata *md = namer->md;
	CLEANUP(name_writer_clear) struct name_writer writer = { .namer = namer };

	if (namer->generated.is_csharp_only)
		return NULL;

	const struct generated_method *generated = find_generated(namer, token);
	if (generated ? generated->language == LANGUAGE_CSHARP : !fsharp_is_generated(md, token))
		return NULL;

	struct type_printer printer = printer_for(&writer, 0);
	print_compiled_name(&printer, token);
	return take_text(&writer, arena);
}

void method_name_print(const struct method_name *name, struct buffer *out)
{
	buffer_printf(out, "%s.%s%s%s", name->type, name->name, name->signature, name->part);
}
