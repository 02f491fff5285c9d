/* A process's module table. Files are read when first needed. */
#pragma once

#include "collector/placing/domain.h"

/* What one of the runtime's module ids stands for. */
struct binding {
	struct module *module; /* NULL if it has no file, or none has been found */
	bool reported;	       /* by an event, as opposed to worked out from its methods */
	bool dynamic;
	uint32_t failed_searches;
	size_t modules_searched; /* how many were known at the last failure */
};

/* NULL beyond PLACER_MODULES_MAX, of which the last are kept for the shared framework. */
struct module *modules_add_file(struct domain *domain, const char *path, enum presence presence);
int modules_add_bundle(struct domain *domain, const char *path, struct error *error);
/* Remembers the path's folder as one in which to look for assemblies that are not loaded. */
void modules_note_folder(struct domain *domain, const char *path);
void modules_note_load(struct domain *domain, const struct module_event *event);
void modules_note_unload(struct domain *domain, uint64_t module_id);
struct binding *modules_binding(struct domain *domain, uint64_t module_id) NEVER_NULL;

/* False if the file is unusable; the hook has then been told why. */
bool module_read(struct domain *domain, struct module *module);
void module_reject(struct domain *domain, struct module *module, const char *cause);
/* Whether the runtime gave a PDB id, which reading has checked. */
bool module_is_verified(const struct module *module);

/* The first module of this `name`, which leads to the others by `same_name`; or NULL. */
struct module *modules_named(const struct domain *domain, const char *name);
bool modules_share_folder(const struct module *a, const struct module *b);
bool modules_have_namesakes(struct domain *domain, const struct module *module);
/* Reads the other loaded assemblies of this one's name. False if one of them is unusable. */
bool modules_read_namesakes(struct domain *domain, const struct module *module);

/* The module that an assembly reference in `referrer` means, read; or NULL. */
struct module *modules_find_assembly(struct domain *domain, const char *name,
				     const struct module *referrer);
/* The usable modules that the process has, likeliest first to define a type. Free the array. */
size_t modules_by_likeness(const struct domain *domain, const char *type_name,
			   struct module ***ret);

void modules_trim(struct domain *domain);
void modules_free(struct domain *domain);
