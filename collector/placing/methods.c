#include "collector/placing/methods.h"

#include "collector/placing/runtime_names.h"
#include "common/hash.h"

#define BASE_TYPES_MAX 64

static bool is_task(const struct term *term)
{
	static const char *const tasks[] = {
		"System.Threading.Tasks.Task",
		"System.Threading.Tasks.Task`1",
		"System.Threading.Tasks.ValueTask",
		"System.Threading.Tasks.ValueTask`1",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(tasks); i++) {
		if (term_is(term, tasks[i]))
			return true;
	}
	return false;
}

static uint64_t hash_variant(struct domain *domain, const struct module *module,
			     struct sig_method signature)
{
	struct sig_type task = signature.result;

	signature.result = (struct sig_type){ .kind = ELEMENT_VOID };
	if (task.kind == ELEMENT_GENERICINST && task.arguments.count > 0)
		signature.result = task.arguments.types[0];
	buffer_clear(&domain->text);
	runtime_signature(module_metadata(module), &signature, &domain->text);
	return hash_fast(domain->text.data, domain->text.size);
}

static bool read_signature(struct domain *domain, struct module *module, struct span blob,
			   struct method *method)
{
	struct sig_method signature;

	if (!signature_parse_method(blob, &domain->scratch, &signature))
		return false;
	buffer_clear(&domain->text);
	method->omitted_hash =
		runtime_signature(module_metadata(module), &signature, &domain->text);
	method->signature_hash = hash_fast(domain->text.data, domain->text.size);
	method->result = term_of_signature(domain, module, &signature.result);
	method->parameters = term_of_signatures(domain, module, signature.params);
	if (is_task(method->result))
		method->variant_hash = hash_variant(domain, module, signature);
	method->shape = (struct sig_shape){
		.has_this = signature.has_this && !signature.explicit_this,
		.returns_value = signature.result.kind != ELEMENT_VOID,
		.n_type_params = signature.n_type_params,
		.n_params = signature.params.count,
	};
	return true;
}

static void set_name(struct method *method, const char *name)
{
	method->name = name;
	method->name_hash = hash_fast(name, strlen(name));
}

static bool is_intrinsic(const struct method *method)
{
	const struct type *type = method->type;

	if (!type->module->is_core_library)
		return false;
	/* The attribute on a type covers its methods only in the hardware vector types. */
	return metadata_is_intrinsic(module_metadata(type->module), method->public.token) ||
	       (type->is_intrinsic && !type->is_value &&
		text_starts_with(type->term->name, "System.Runtime.Intrinsics."));
}

struct method *method_of_token(struct domain *domain, struct module *module, uint32_t token)
{
	const struct metadata *metadata = module_metadata(module);
	void **slot =
		token_table(token) == TABLE_METHOD_DEF ? domain_slot(domain, module, token) : NULL;

	if (!slot || *slot)
		return slot ? *slot : NULL;
	struct method method = {
		.public = { .origin = METHOD_DEFINED, .token = token, .module = &module->public },
		.type = type_of_token(domain, module, metadata_declaring_type(metadata, token)),
		.flags = (uint16_t)metadata_number(metadata, token, COL_METHOD_FLAGS),
		.implementation_flags =
			(uint16_t)metadata_number(metadata, token, COL_METHOD_IMPL_FLAGS),
	};
	struct span signature = metadata_blob(metadata, token, COL_METHOD_SIGNATURE);

	if (!method.type || !read_signature(domain, module, signature, &method))
		return NULL;
	method.type_term = method.type->term;
	method.is_intrinsic = is_intrinsic(&method);
	set_name(&method, metadata_string(metadata, token, COL_METHOD_NAME));
	*slot = arena_memdup(&domain->arena, &method, sizeof(method));
	return *slot;
}

struct method *method_of_texts(struct domain *domain, const char *type, const char *name,
			       const char *signature)
{
	const char *texts[] = { domain_intern(domain, type), domain_intern(domain, name),
				domain_intern(domain, signature) };
	void **slot = memo_slot(&domain->reported_methods, texts, sizeof(texts));

	if (!*slot)
		*slot = arena_alloc(&domain->arena, sizeof(struct method));
	struct method *method = *slot;

	method->public.origin = METHOD_REPORTED;
	method->public.type_text = texts[0];
	method->public.name_text = texts[1];
	method->public.signature_text = texts[2];
	method->type_term = term_of_text(domain, type)->generic;
	method->signature_hash = hash_fast(signature, strlen(signature));
	set_name(method, texts[1]);
	return method;
}

struct method *method_in_type(struct domain *domain, const struct type *type, const char *name,
			      uint64_t signature_hash, const uint64_t *omitted_hash)
{
	const struct metadata *metadata = module_metadata(type->module);
	struct token_range methods = metadata_list(metadata, type->token, COL_TYPE_METHODS);
	struct method *variant = NULL;

	for (uint32_t token = methods.first; token < methods.end; token++) {
		if (strcmp(metadata_string(metadata, token, COL_METHOD_NAME), name) != 0)
			continue;
		struct method *method = method_of_token(domain, type->module, token);

		if (method && method->signature_hash == signature_hash &&
		    (!omitted_hash || method->omitted_hash == *omitted_hash))
			return method;
		if (method && !omitted_hash && method->variant_hash == signature_hash)
			variant = method;
	}
	return variant;
}

/* II.22.25: a reference may name a type that only inherits the method. */
static struct method *find_definition(struct domain *domain, const struct type *type,
				      const struct method *reference)
{
	for (size_t i = 0; type && i < BASE_TYPES_MAX; i++, type = type_base(domain, type)) {
		struct method *method =
			method_in_type(domain, type, reference->name, reference->signature_hash,
				       &reference->omitted_hash);

		if (method)
			return method;
	}
	return NULL;
}

static struct operand *new_operand(struct domain *domain, struct operand operand)
{
	return arena_memdup(&domain->arena, &operand, sizeof(operand));
}

static struct operand *operand_of_definition(struct domain *domain, struct method *method)
{
	if (method && !method->operand) {
		method->operand = new_operand(domain, (struct operand){
							      .target = method,
							      .context.type = method->type_term,
							      .shape = method->shape,
							      .result = method->result,
						      });
	}
	return method ? method->operand : NULL;
}

static struct operand *operand_of_reference(struct domain *domain, struct module *module,
					    uint32_t token)
{
	struct method reference = {
		.public = { .origin = METHOD_REFERENCED,
			    .token = token,
			    .module = &module->public },
	};
	struct member member;

	if (!metadata_member(module_metadata(module), token, &member) ||
	    !read_signature(domain, module, member.signature, &reference))
		return NULL;
	struct term *owner = term_of_token(domain, module, member.parent);

	set_name(&reference, member.name);
	reference.type_term = owner->generic;
	struct method *target =
		find_definition(domain, type_of_token(domain, module, member.type), &reference);

	if (!target)
		target = arena_memdup(&domain->arena, &reference, sizeof(reference));
	return new_operand(
		domain, (struct operand){
				.target = target,
				.context.type = target->type_term == owner->generic ? owner : NULL,
				.shape = reference.shape,
				.result = reference.result,
			});
}

static struct operand *operand_of_instantiation(struct domain *domain, struct module *module,
						uint32_t token)
{
	const struct metadata *metadata = module_metadata(module);
	uint32_t generic_token = metadata_token(metadata, token, COL_METHOD_SPEC_METHOD);
	struct span blob = metadata_blob(metadata, token, COL_METHOD_SPEC_ARGUMENTS);
	const struct operand *generic = operand_of_token(domain, module, generic_token);
	struct sig_list arguments;

	if (!generic || !signature_parse_list(blob, &domain->scratch, &arguments))
		return NULL;
	struct operand *operand = new_operand(domain, *generic);

	operand->context.method = term_of_signatures(domain, module, arguments);
	return operand;
}

/* The runtime names no method for calli. */
static struct operand *operand_of_pointer(struct domain *domain, struct module *module,
					  uint32_t token)
{
	struct span blob =
		metadata_blob(module_metadata(module), token, COL_STANDALONE_SIG_SIGNATURE);
	struct method shape = { 0 };

	if (!read_signature(domain, module, blob, &shape))
		return NULL;
	return new_operand(
		domain, (struct operand){
				.target = method_of_texts(domain, NO_METHOD, NO_METHOD, NO_METHOD),
				.shape = shape.shape,
			});
}

/* A MemberRef's slot holds whichever of the two its signature makes it. */
static bool is_field_reference(const struct module *module, uint32_t token)
{
	if (token_table(token) != TABLE_MEMBER_REF)
		return false;
	struct span blob = metadata_blob(module_metadata(module), token, COL_MEMBER_REF_SIGNATURE);

	return blob.size > 0 && (blob.data[0] & 0xf) == SIGNATURE_FIELD;
}

const struct operand *operand_of_token(struct domain *domain, struct module *module, uint32_t token)
{
	enum metadata_table table = token_table(token);

	if (table == TABLE_METHOD_DEF)
		return operand_of_definition(domain, method_of_token(domain, module, token));
	if ((table != TABLE_MEMBER_REF && table != TABLE_METHOD_SPEC &&
	     table != TABLE_STANDALONE_SIG) ||
	    is_field_reference(module, token))
		return NULL;
	void **slot = domain_slot(domain, module, token);

	if (!slot || *slot)
		return slot ? *slot : NULL;
	if (table == TABLE_MEMBER_REF)
		*slot = operand_of_reference(domain, module, token);
	else if (table == TABLE_METHOD_SPEC)
		*slot = operand_of_instantiation(domain, module, token);
	else
		*slot = operand_of_pointer(domain, module, token);
	return *slot;
}

static uint32_t referenced_field_flags(struct domain *domain, struct module *module,
				       const struct member *member)
{
	const struct type *type = type_of_token(domain, module, member->type);

	if (!type)
		return 0;
	const struct metadata *metadata = module_metadata(type->module);
	struct token_range fields = metadata_list(metadata, type->token, COL_TYPE_FIELDS);

	for (uint32_t token = fields.first; token < fields.end; token++) {
		if (strcmp(metadata_string(metadata, token, COL_FIELD_NAME), member->name) == 0)
			return metadata_number(metadata, token, COL_FIELD_FLAGS);
	}
	return 0;
}

const struct field_use *field_of_token(struct domain *domain, struct module *module, uint32_t token)
{
	const uint32_t static_readonly = FIELD_ATTR_STATIC | FIELD_ATTR_INIT_ONLY;
	const struct metadata *metadata = module_metadata(module);
	bool defined = token_table(token) == TABLE_FIELD;
	void **slot = defined || is_field_reference(module, token)
			      ? domain_slot(domain, module, token)
			      : NULL;
	struct member member;
	struct sig_type type;

	if (!slot || *slot)
		return slot ? *slot : NULL;
	if (!metadata_member(metadata, token, &member) ||
	    !signature_parse_field(member.signature, &domain->scratch, &type))
		return NULL;
	struct field_use *field = *slot = arena_alloc(&domain->arena, sizeof(*field));
	uint32_t flags = defined ? metadata_number(metadata, token, COL_FIELD_FLAGS)
				 : referenced_field_flags(domain, module, &member);

	field->name = member.name;
	field->owner = term_of_token(domain, module, member.parent);
	field->type = term_substitute(domain, term_of_signature(domain, module, &type),
				      (struct generic_context){ .type = field->owner });
	field->is_static_readonly = (flags & static_readonly) == static_readonly;
	return field;
}
