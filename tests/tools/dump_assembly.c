/*
 * Prints what our readers find in each assembly given, and in its PDB, in the format of
 * tests/programs/MetadataDump. With --bundle FILE it prints the assemblies within that file.
 */
#include "common/io.h"
#include "dotnet/assembly/bundle.h"
#include "dotnet/assembly/members.h"
#include "dotnet/assembly/pdb.h"
#include "dotnet/assembly/signature.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#define FNV_OFFSET 0xcbf29ce484222325
#define FNV_PRIME 0x100000001b3

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return (hash ^ value) * FNV_PRIME;
}

static uint64_t mix_bytes(uint64_t hash, struct span bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		hash = mix(hash, bytes.data[i]);
	return hash;
}

static void print_hex(struct span bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		printf("%02X", bytes.data[i]);
}

static void print_type(const struct sig_type *type);

static void print_list(struct sig_list list)
{
	putchar('(');
	for (uint32_t i = 0; i < list.count; i++) {
		if (i > 0)
			putchar(',');
		print_type(&list.types[i]);
	}
	putchar(')');
}

static void print_method_signature(const struct sig_method *method)
{
	printf("%d:%d:%u:%u:", method->kind, method->has_this, method->n_type_params,
	       method->n_fixed);
	print_type(&method->result);
	print_list(method->params);
}

static void print_type(const struct sig_type *type)
{
	if (type->pinned)
		printf("pinned ");
	for (const struct sig_modifier *modifier = type->modifiers; modifier;
	     modifier = modifier->next)
		printf("%s %08x ", modifier->required ? "modreq" : "modopt", modifier->token);
	printf("%x", type->kind);
	if (type->token)
		printf("#%08x", type->token);
	if (type->kind == ELEMENT_VAR || type->kind == ELEMENT_MVAR || type->kind == ELEMENT_ARRAY)
		printf("/%u", type->number);
	if (type->element) {
		putchar(' ');
		print_type(type->element);
	}
	if (type->kind == ELEMENT_GENERICINST)
		print_list(type->arguments);
	if (type->method) {
		putchar(' ');
		print_method_signature(type->method);
	}
}

static void print_signature(struct span blob)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct sig_method method;
	struct sig_type field;
	struct sig_list list;

	if (signature_parse_method(blob, &arena, &method))
		print_method_signature(&method);
	else if (signature_parse_field(blob, &arena, &field))
		print_type(&field);
	else if (signature_parse_list(blob, &arena, &list))
		print_list(list);
	else
		printf("invalid");
}

static uint64_t mix_operand(uint64_t hash, const struct metadata *md,
			    const struct il_instruction *instruction)
{
	switch (instruction->info->operand) {
	case OPERAND_SWITCH:
		for (uint32_t i = 0; i < instruction->n_targets; i++)
			hash = mix(hash, il_switch_target(instruction, i));
		return hash;
	case OPERAND_BRANCH8:
	case OPERAND_BRANCH32:
		return mix(hash, instruction->target);
	case OPERAND_STRING:
		return mix_bytes(hash, metadata_user_string(md, instruction->token));
	default:
		/* A real number shares its bits with `integer`. */
		return mix(hash, il_has_token(instruction) ? instruction->token
							   : (uint64_t)instruction->integer);
	}
}

static void dump_body(const struct metadata *md, const struct il_body *body)
{
	struct il_instruction instruction;
	uint64_t hash = FNV_OFFSET;

	for (uint32_t at = 0; il_decode(body->code, at, &instruction); at = instruction.next) {
		hash = mix_bytes(mix(hash, at), span_of_text(instruction.info->name));
		hash = mix(mix(hash, (uint8_t)instruction.info->pops),
			   (uint8_t)instruction.info->pushes);
		hash = mix_operand(hash, md, &instruction);
	}
	printf(" il %zu %u %d %016" PRIx64 "\n", body->code.size, body->max_stack,
	       body->init_locals, hash);
	if (body->locals) {
		printf(" locals ");
		print_signature(metadata_blob(md, body->locals, COL_STANDALONE_SIG_SIGNATURE));
		putchar('\n');
	}
	for (uint32_t i = 0; i < body->n_handlers; i++) {
		struct il_handler handler = il_body_handler(body, i);

		printf(" handler %d %u %u %u %u %08x %u\n", handler.kind, handler.try_offset,
		       handler.try_length, handler.handler_offset, handler.handler_length,
		       handler.catch_type, handler.filter_offset);
	}
}

static void dump_symbols(const struct pdb *pdb, const struct metadata *md, uint32_t method,
			 const struct il_body *body)
{
	struct span signature = metadata_blob(md, body->locals, COL_STANDALONE_SIG_SIGNATURE);
	struct sequence_points points = pdb_sequence_points(pdb, method);
	uint32_t n_locals;

	for (size_t i = 0; i < points.count; i++) {
		const struct sequence_point *point = &points.points[i];

		printf(" point %u %u %u %u %u %u\n", point->il_offset, point->document, point->line,
		       point->column, point->end_line, point->end_column);
	}
	free(points.points);

	if (!span_skip(&signature, 1) || !blob_unsigned(&signature, &n_locals))
		return;
	for (uint32_t slot = 0; slot < n_locals; slot++) {
		if (pdb_local_name(pdb, method, slot))
			printf(" local %u %s\n", slot, pdb_local_name(pdb, method, slot));
	}
}

static void print_generic_params(const struct metadata *md, uint32_t owner)
{
	struct token_range params = metadata_generic_params(md, owner);

	for (uint32_t param = params.first; param < params.end; param++)
		printf(" %s", metadata_string(md, param, COL_GENERIC_PARAM_NAME));
}

static void dump_member(const struct metadata *md, uint32_t token)
{
	struct member member;

	if (!metadata_member(md, token, &member))
		return;
	printf("member %08x %08x %s ", token, member.parent, member.name);
	print_signature(member.signature);
	if (member.arguments.size > 0)
		print_signature(member.arguments);
	putchar('\n');
}

static void dump_methods(const struct assembly *assembly, const struct pdb *pdb)
{
	const struct metadata *md = &assembly->metadata;
	struct token_range methods = metadata_all(md, TABLE_METHOD_DEF);
	struct il_body body;

	for (uint32_t method = methods.first; method < methods.end; method++) {
		dump_member(md, method);
		printf(" flags %x %x %d", metadata_number(md, method, COL_METHOD_FLAGS),
		       metadata_number(md, method, COL_METHOD_IMPL_FLAGS),
		       metadata_is_intrinsic(md, method));
		print_generic_params(md, method);
		putchar('\n');
		if (!assembly_method_body(assembly, method, &body))
			continue;
		dump_body(md, &body);
		if (pdb)
			dump_symbols(pdb, md, method, &body);
	}
}

static void dump_definition(const struct assembly *assembly, uint32_t type)
{
	const struct metadata *md = &assembly->metadata;
	struct type_label label = metadata_type_label(md, type);

	/* The token comes by way of the name, to check the index too. */
	printf("type %08x %s %s %08x %08x",
	       assembly_find_type(assembly, label.enclosing, label.name_space, label.name),
	       label.name_space, label.name, label.enclosing,
	       metadata_token(md, type, COL_TYPE_EXTENDS));
	print_generic_params(md, type);
	putchar('\n');
}

static void dump_reference(const struct assembly *assembly, uint32_t type)
{
	struct type_label label = metadata_type_label(&assembly->metadata, type);

	printf("reference %08x %s %s %08x %s\n", type, label.name_space, label.name,
	       label.enclosing, metadata_type_assembly(&assembly->metadata, type) ?: "");
}

static void dump_forwarder(const struct assembly *assembly, uint32_t type)
{
	const char *name_space = metadata_string(&assembly->metadata, type, COL_EXPORTED_NAMESPACE);
	const char *name = metadata_string(&assembly->metadata, type, COL_EXPORTED_NAME);
	uint32_t home = metadata_token(&assembly->metadata, type, COL_EXPORTED_IMPLEMENTATION);

	if (token_table(home) == TABLE_ASSEMBLY_REF)
		printf("forward %s %s %s\n", name_space, name,
		       assembly_find_forwarder(assembly, name_space, name) ?: "");
}

static void dump_specification(const struct assembly *assembly, uint32_t token)
{
	struct span blob = metadata_blob(&assembly->metadata, token, COL_TYPE_SPEC_SIGNATURE);
	AUTO_ARENA struct arena arena = { 0 };
	struct sig_type type;

	printf("specification %08x ", token);
	if (signature_parse_type(blob, &arena, &type))
		print_type(&type);
	putchar('\n');
}

static void dump_other_member(const struct assembly *assembly, uint32_t token)
{
	dump_member(&assembly->metadata, token);
}

static void dump_table(const struct assembly *assembly, enum metadata_table table,
		       void (*dump_row)(const struct assembly *, uint32_t))
{
	struct token_range rows = metadata_all(&assembly->metadata, table);

	for (uint32_t row = rows.first; row < rows.end; row++)
		dump_row(assembly, row);
}

static void dump_documents(const struct pdb *pdb)
{
	struct pdb_document document;

	for (uint32_t row = 1; pdb_document(pdb, row, &document); row++) {
		AUTO_FREE char *link = pdb_source_link(pdb, row);
		AUTO_FREE uint8_t *source = NULL;
		size_t size;

		printf("document %s %d ", document.path, document.checksum_kind);
		print_hex(document.checksum);
		if (pdb_embedded_source(pdb, row, &source, &size, NULL) == 0)
			printf(" %016" PRIx64, mix_bytes(FNV_OFFSET, span_of(source, size)));
		putchar('\n');
		if (link)
			fprintf(stderr, "link %s %s\n", document.path, link);
	}
}

/* Having no PDB is no failure. */
static int open_pdb(const char *path, const struct image *image, const struct assembly *assembly,
		    struct pdb **pdb, struct error *error)
{
	struct image beside;

	if (assembly->pdb.embedded_size > 0)
		return pdb_open_embedded(image, assembly, pdb, error);
	if (!path)
		return 0;

	AUTO_FREE char *pdb_path = xasprintf("%.*spdb", (int)(strlen(path) - strlen("dll")), path);
	AUTO_CLOSE int fd = open(pdb_path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	int r = image_of_file(fd, &beside, error);
	return r < 0 ? r : pdb_open(&beside, assembly, pdb, error);
}

static int dump_assembly(const char *path, const struct image *image, struct error *error)
{
	CLEANUP(assembly_freep) struct assembly *assembly = NULL;
	CLEANUP(pdb_freep) struct pdb *pdb = NULL;
	struct assembly_identity identity;

	if (assembly_open(image, &assembly, error) < 0 ||
	    assembly_identify(image, &identity, error) < 0 ||
	    open_pdb(path, image, assembly, &pdb, error) < 0)
		return -EBADMSG;

	printf("assembly %s %s ", assembly->name, identity.name);
	print_hex(span_of(assembly->mvid, GUID_SIZE));
	print_hex(span_of(identity.mvid, GUID_SIZE));
	print_hex(span_of(identity.pdb_guid, GUID_SIZE));
	printf(" %d %d\n", assembly->ready_to_run, assembly->debug);
	dump_table(assembly, TABLE_TYPE_DEF, dump_definition);
	dump_table(assembly, TABLE_TYPE_REF, dump_reference);
	dump_table(assembly, TABLE_EXPORTED_TYPE, dump_forwarder);
	dump_table(assembly, TABLE_TYPE_SPEC, dump_specification);
	dump_table(assembly, TABLE_FIELD, dump_other_member);
	dump_table(assembly, TABLE_MEMBER_REF, dump_other_member);
	dump_table(assembly, TABLE_METHOD_SPEC, dump_other_member);
	dump_methods(assembly, pdb);
	if (pdb)
		dump_documents(pdb);
	return 0;
}

static int dump_bundle(const struct image *executable, struct error *error)
{
	CLEANUP(bundle_freep) struct bundle *bundle = NULL;
	int r = bundle_open(executable, &bundle, error);

	for (size_t i = 0; r == 0 && i < bundle->n_files; i++) {
		AUTO_FREE uint8_t *inflated = NULL;
		struct image image;

		if (bundle->files[i].type != BUNDLE_ASSEMBLY)
			continue;
		r = bundle_file_image(executable, &bundle->files[i], &image, &inflated, error);
		if (r == 0)
			r = dump_assembly(NULL, &image, error);
	}
	return r;
}

int main(int argc, char **argv)
{
	bool bundles = argc > 1 && strcmp(argv[1], "--bundle") == 0;

	for (int i = bundles ? 2 : 1; i < argc; i++) {
		AUTO_CLOSE int fd = open(argv[i], O_RDONLY | O_CLOEXEC);
		struct error error;
		struct image image;

		if (image_of_file(fd, &image, &error) < 0 ||
		    (bundles ? dump_bundle(&image, &error)
			     : dump_assembly(argv[i], &image, &error)) < 0) {
			fprintf(stderr, "%s: %s\n", argv[i], error.text);
			return 1;
		}
	}
	return 0;
}
