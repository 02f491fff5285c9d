#include "process/facts.h"

const char **process_fact_text(const struct process_facts *facts, size_t index)
{
	const char *const *texts[PROCESS_FACT_TEXTS] = {
		&facts->identity,  &facts->service, &facts->owner, &facts->label,
		&facts->program,   &facts->runtime, &facts->unit,  &facts->container,
		&facts->namespace, &facts->pod,	    &facts->node,
	};

	return (const char **)texts[index];
}

void process_facts_free(struct process_facts *facts)
{
	for (size_t i = 0; i < PROCESS_FACT_TEXTS; i++)
		free((char *)*process_fact_text(facts, i));
	*facts = (struct process_facts){ 0 };
}
