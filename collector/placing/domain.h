/* The code of one process: its modules, and everything that has been worked out from them. */
#pragma once

#include "collector/placing/assembly_file.h"
#include "collector/placing/memo.h"
#include "collector/placing/placer.h"
#include "common/arena.h"
#include "common/buffer.h"
#include "common/map.h"
#include "common/text.h"

/* How sure we are that the process uses a file, from least to most. */
enum presence {
	PRESENCE_UNLOADED,
	PRESENCE_PROBED, /* a reference names it, and it lies where the runtime would look */
	PRESENCE_LISTED, /* by placer_add_file */
	PRESENCE_LOADED, /* an event named it */
};

#define ELEMENT_CODES 0x20
#define SLOT_TABLES (TABLE_METHOD_SPEC + 1)

struct module {
	struct code_module public;
	char *name; /* of the file, in lower case and without its extension */
	enum presence presence;
	struct bundle_file bundled; /* if public.entry is set */
	uint8_t pdb_id[GUID_SIZE];  /* as the runtime reported it, or zeros */
	uint32_t loads;		    /* reported, and not yet unloaded */
	bool unusable;
	bool is_core_library;
	bool was_read;
	uint8_t hash[ASSEMBLY_HASH_SIZE]; /* if it was read */
	uint64_t bit;			  /* each of the first 64 to be read has its own; else 0 */
	struct assembly_file *file;
	struct module *same_name;
	void ***slots[SLOT_TABLES];
};

/* See recall.c. */
struct recall_state {
	uint64_t era;
	struct basis *basis;
	size_t basis_count; /* of the readings that it covers */
	uint64_t stamp;	    /* stands for the modules as they are now */
};

struct domain {
	struct assembly_cache *cache;
	struct placer_hooks hooks;

	struct module **modules;
	size_t module_count;
	size_t module_capacity;
	struct map module_names;
	struct map bindings; /* by the runtime's module id */
	struct text_list folders;
	bool ready_to_run_off;
	bool stale; /* a module has come or gone that changes what some reference means */
	/* Each module as it was first read, and as it was found unusable. */
	struct module **readings;
	size_t reading_count;
	size_t reading_capacity;
	bool modules_changed; /* since recall.stamp was given */
	struct recall_state recall;

	/* All that follows is dropped by a trim. */
	struct arena arena;
	struct arena scratch; /* for signature trees; reset between compilations */
	struct buffer text;
	struct memo texts;
	struct memo terms;
	struct memo reported;
	struct memo reported_methods;
	struct memo reasons;
	struct memo plans;
	struct term *canon;
	struct jit_helpers *helpers; /* see added.c */
	struct term *elements[ELEMENT_CODES];
	size_t effort; /* spent on this compilation, in about the time of one comparison */
	uint32_t mark; /* grows, for one-pass counting in methods */
};

/* Precompiled assemblies can carry a profile from their build. The module must have been read. */
static inline bool module_may_have_profile(const struct domain *domain, const struct module *module)
{
	return module->public.assembly->ready_to_run &&
	       module->public.native_use != NATIVE_IGNORED && !domain->ready_to_run_off;
}

static inline struct module *module_of(struct code_module *module)
{
	return (struct module *)module;
}

static inline const struct metadata *module_metadata(const struct module *module)
{
	return &module->public.assembly->metadata;
}

/*
 * For one compilation. Beyond it, placing looks only
 * a little ahead and into no further methods.
 */
#define EFFORT_MAX (1u << 26)
#define SCRATCH_BYTES_MAX (64u << 20)

static inline bool domain_is_exhausted(const struct domain *domain)
{
	return domain->effort > EFFORT_MAX || domain->scratch.size > SCRATCH_BYTES_MAX;
}

struct domain *placer_domain(struct placer *placer);
void domain_free(struct domain *domain);
void domain_trim(struct domain *domain);
size_t domain_memory(const struct domain *domain);
/* If the domain is stale, starts resolving afresh. What was handed out stays valid. */
void domain_refresh(struct domain *domain);

/* Equal texts are one pointer. */
const char *domain_intern(struct domain *domain, const char *text);
/* Where to keep what a token of a read module means. NULL if the token names no row. */
void **domain_slot(struct domain *domain, struct module *module, uint32_t token);

/* What a TypeDef or TypeRef means. */
struct type_slot {
	struct term *term;
	struct type *type; /* NULL if it is out of reach */
	bool resolved;
};

struct type_slot *domain_type_slot(struct domain *domain, struct module *module, uint32_t token);
