#include "dotnet/assembly/members.h"

#include "common/utf.h"
#include "dotnet/assembly/owners.h"
#include "dotnet/assembly/signature.h"

#define ATTRIBUTE_PROLOG 0x0001

struct type_label metadata_type_label(const struct metadata *md, uint32_t type)
{
	if (token_table(type) == TABLE_TYPE_DEF)
		return (struct type_label){
			.name_space = metadata_string(md, type, COL_TYPE_NAMESPACE),
			.name = metadata_string(md, type, COL_TYPE_NAME),
			.enclosing = owners_find(md, type),
		};
	if (token_table(type) != TABLE_TYPE_REF)
		return (struct type_label){ "", "", 0 };

	uint32_t scope = metadata_token(md, type, COL_TYPE_REF_SCOPE);
	return (struct type_label){
		.name_space = metadata_string(md, type, COL_TYPE_REF_NAMESPACE),
		.name = metadata_string(md, type, COL_TYPE_REF_NAME),
		.enclosing = token_table(scope) == TABLE_TYPE_REF ? scope : 0,
	};
}

bool metadata_type_is(const struct metadata *md, uint32_t type, const char *name_space,
		      const char *name)
{
	struct type_label label = metadata_type_label(md, type);

	return strcmp(label.name, name) == 0 && strcmp(label.name_space, name_space) == 0;
}

const char *metadata_type_assembly(const struct metadata *md, uint32_t type)
{
	for (unsigned i = 0; i < TYPE_NESTING_MAX && token_table(type) == TABLE_TYPE_REF; i++)
		type = metadata_token(md, type, COL_TYPE_REF_SCOPE);
	if (token_table(type) != TABLE_ASSEMBLY_REF)
		return NULL;
	return metadata_string(md, type, COL_ASSEMBLY_REF_NAME);
}

static uint32_t named_type_or_none(const struct metadata *md, uint32_t type)
{
	bool named =
		metadata_has(md, TABLE_TYPE_DEF, type) || metadata_has(md, TABLE_TYPE_REF, type);

	return named ? type : 0;
}

uint32_t metadata_generic_type(const struct metadata *md, uint32_t type)
{
	if (token_table(type) == TABLE_TYPE_SPEC)
		type = signature_head_type(metadata_blob(md, type, COL_TYPE_SPEC_SIGNATURE));
	return named_type_or_none(md, type);
}

uint32_t metadata_declaring_type(const struct metadata *md, uint32_t member)
{
	return token_table(member) == TABLE_TYPE_DEF ? 0 : owners_find(md, member);
}

bool metadata_member(const struct metadata *md, uint32_t token, struct member *ret)
{
	struct member member = { .arguments = span_of_text("") };

	if (token_table(token) == TABLE_METHOD_SPEC) {
		member.arguments = metadata_blob(md, token, COL_METHOD_SPEC_ARGUMENTS);
		token = metadata_token(md, token, COL_METHOD_SPEC_METHOD);
	}
	if (metadata_has(md, TABLE_METHOD_DEF, token)) {
		member.parent = metadata_declaring_type(md, token);
		member.name = metadata_string(md, token, COL_METHOD_NAME);
		member.signature = metadata_blob(md, token, COL_METHOD_SIGNATURE);
	} else if (metadata_has(md, TABLE_FIELD, token)) {
		member.parent = metadata_declaring_type(md, token);
		member.name = metadata_string(md, token, COL_FIELD_NAME);
		member.signature = metadata_blob(md, token, COL_FIELD_SIGNATURE);
	} else if (metadata_has(md, TABLE_MEMBER_REF, token)) {
		member.parent = metadata_token(md, token, COL_MEMBER_REF_PARENT);
		member.name = metadata_string(md, token, COL_MEMBER_REF_NAME);
		member.signature = metadata_blob(md, token, COL_MEMBER_REF_SIGNATURE);
	} else {
		return false;
	}

	/* II.22.25: a vararg call names the method that it calls as its parent. */
	if (token_table(member.parent) == TABLE_METHOD_DEF)
		member.parent = metadata_declaring_type(md, member.parent);
	member.token = token;
	member.type = metadata_generic_type(md, member.parent);
	*ret = member;
	return true;
}

struct token_range metadata_generic_params(const struct metadata *md, uint32_t owner)
{
	return metadata_find(md, TABLE_GENERIC_PARAM, COL_GENERIC_PARAM_OWNER, owner);
}

bool metadata_attribute(const struct metadata *md, uint32_t parent, const char *name_space,
			const char *name, struct span *ret_value)
{
	struct token_range rows =
		metadata_find(md, TABLE_CUSTOM_ATTRIBUTE, COL_ATTRIBUTE_PARENT, parent);

	for (uint32_t row = rows.first; row < rows.end; row++) {
		uint32_t token = metadata_token(md, row, COL_ATTRIBUTE_CONSTRUCTOR);
		struct member constructor;

		if (metadata_member(md, token, &constructor) &&
		    metadata_type_is(md, constructor.type, name_space, name)) {
			if (ret_value)
				*ret_value = metadata_blob(md, row, COL_ATTRIBUTE_VALUE);
			return true;
		}
	}
	return false;
}

bool metadata_is_intrinsic(const struct metadata *md, uint32_t token)
{
	return metadata_attribute(md, token, "System.Runtime.CompilerServices",
				  "IntrinsicAttribute", NULL);
}

static bool extends(const struct metadata *md, uint32_t type, const char *system_type)
{
	return token_table(type) == TABLE_TYPE_DEF &&
	       metadata_type_is(md, metadata_token(md, type, COL_TYPE_EXTENDS), "System",
				system_type);
}

bool metadata_is_delegate(const struct metadata *md, uint32_t type)
{
	return extends(md, type, "MulticastDelegate");
}

bool metadata_is_value_type(const struct metadata *md, uint32_t type)
{
	if (extends(md, type, "ValueType"))
		return !metadata_type_is(md, type, "System", "Enum");
	return extends(md, type, "Enum");
}

/* The first argument of an attribute of the assembly, which must be a string. */
static char *assembly_attribute(const struct metadata *md, const char *name_space, const char *name)
{
	struct span value;
	struct span text;
	uint16_t prolog;
	uint32_t size;

	if (!metadata_attribute(md, token_make(TABLE_ASSEMBLY, 1), name_space, name, &value) ||
	    !span_u16(&value, &prolog) || prolog != ATTRIBUTE_PROLOG)
		return NULL;
	if (!blob_unsigned(&value, &size) || size == 0 || size > METADATA_STRING_MAX ||
	    !span_take(&value, size, &text))
		return NULL;
	return text_of_utf8(text);
}

char *metadata_informational_version(const struct metadata *md)
{
	return assembly_attribute(md, "System.Reflection", "AssemblyInformationalVersionAttribute");
}

char *metadata_target_framework(const struct metadata *md)
{
	return assembly_attribute(md, "System.Runtime.Versioning", "TargetFrameworkAttribute");
}
