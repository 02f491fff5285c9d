#include "analysis/advice/advice.h"

#include "store/read/decisions.h"

static const struct reason_entry *entry_of(const struct prescription *prescription)
{
	return reason_lookup(reason_resolve(&prescription->refusal));
}

bool is_actionable(const struct prescription *prescription)
{
	if (prescription->remedy != REMEDY_NONE)
		return prescription->remedy != REMEDY_ALLOW_INLINING;
	return !prescription->withheld && prescription->obstacle == OBSTACLE_AS_GIVEN &&
	       !(prescription->refusal.call_flags & CALL_LEADS_TO_THROW) &&
	       (entry_of(prescription)->flags & REASON_ACTIONABLE);
}

static const char *without_remedy(const struct reason_entry *entry)
{
	if (entry->flags & REASON_CACHED)
		return "`inlinewatch why` on the callee finds the first refusal, with its advice.";
	return entry->flags & REASON_HARMLESS ? "Nothing to do."
					      : "inlinewatch knows no edit that lifts this.";
}

static void add_edit(struct buffer *out, enum remedy remedy, bool is_forced)
{
	buffer_add_text(out, remedy_table[remedy].text);
	if (remedy_table[remedy].forces_callee && !is_forced)
		buffer_add_text(out, " Mark the callee AggressiveInlining.");
}

void advise_on_reason(const struct reason_entry *entry, struct buffer *out)
{
	const enum remedy *remedies = remedies_for(entry->text);

	if (remedies[0] == REMEDY_NONE)
		buffer_add_text(out, without_remedy(entry));
	for (size_t i = 0; remedies[i] != REMEDY_NONE; i++) {
		buffer_add_text(out, i > 0 ? " Or: " : "");
		add_edit(out, remedies[i], false);
	}
}

static const char *why_withheld(const struct prescription *prescription)
{
	bool in_callee = prescription->target == EDIT_CALLEE;

	switch (prescription->withheld) {
	case WITHHELD_THROWING:
		return "Nothing to do: this call is on a path that throws.";
	case WITHHELD_RECURSIVE:
		return "Nothing to do: the method calls itself here, which no attribute inlines.";
	case WITHHELD_LIBRARY:
		return in_callee
			       ? "It is a library's method, so there is nothing of yours to edit."
			       : "The caller is a library's, so there is nothing of yours to edit.";
	default:
		if (prescription->target == EDIT_CALL)
			return "A compiler or a generator wrote this call, so there is nothing to edit.";
		return prescription->target == EDIT_CALLER
			       ? "A compiler or a generator wrote the caller, so there is nothing to edit."
			       : "A compiler or a generator wrote that code, so there is nothing to edit.";
	}
}

static void add_remedy(struct reader *reader, const struct prescription *prescription,
		       struct buffer *out)
{
	struct bodies links = prescription->links;

	if (prescription->looks_followed)
		buffer_add_text(out,
				" The caller is small and has a path without this call. If that "
				"is its common path, nothing is left to do.");
	buffer_add_char(out, ' ');
	add_edit(out, prescription->remedy, asks_for_inlining(&prescription->refusal));
	for (size_t i = 0; i < links.count; i++)
		buffer_printf(out, "%s%s%s", i == 0 ? " Here it is missing from " : ", ",
			      method_name(reader, links.items[i]->method),
			      i + 1 == links.count ? "." : "");
}

static const char *advice_text(struct reader *reader, const struct prescription *prescription)
{
	AUTO_BUFFER struct buffer text = { 0 };

	obstacle_describe(prescription->obstacle, &prescription->refusal, &text);
	if (prescription->remedy != REMEDY_NONE)
		add_remedy(reader, prescription, &text);
	else if (prescription->withheld)
		buffer_printf(&text, " %s", why_withheld(prescription));
	else if (prescription->obstacle == OBSTACLE_AS_GIVEN)
		buffer_printf(&text, " %s", without_remedy(entry_of(prescription)));
	return arena_strdup(reader_arena(reader), buffer_text(&text));
}

static bool is_harmless(const struct prescription *prescription)
{
	if (prescription->remedy != REMEDY_NONE)
		return false;
	if (prescription->withheld)
		return prescription->withheld == WITHHELD_THROWING ||
		       prescription->withheld == WITHHELD_RECURSIVE;
	return prescription->obstacle == OBSTACLE_AS_GIVEN &&
	       (entry_of(prescription)->flags & (REASON_HARMLESS | REASON_CACHED)) ==
		       REASON_HARMLESS;
}

struct advice advise(struct locator *locator, struct reader *reader,
		     const struct refused_site *site, const struct prescription *prescription)
{
	const struct stored_body *body = prescription->body;
	struct advice advice = { .text = advice_text(reader, prescription),
				 .remedy = remedy_names[prescription->remedy],
				 .is_harmless = is_harmless(prescription) };

	if (!body)
		return advice;
	advice.method = body->method;
	if (prescription->target == EDIT_CALL) {
		struct position own = locate_call(locator, reader, body, site->call).start;

		advice.file = own.line > 0 ? call_file(body, site->call) : site->call->file;
		advice.position = own.line > 0 ? own : site->call->statement.start;
	} else {
		advice.file = body->file;
		advice.position.line = body->line;
	}
	return advice;
}

struct advice advise_on_site(struct locator *locator, struct reader *reader, int64_t build,
			     const struct site_key *site)
{
	int64_t reason = stored_tally(reader, build, site).reason;
	const struct final_decision decision = reason ? telling_refusal(reader, build, site, reason)
						      : (struct final_decision){ 0 };
	const struct stored_body *caller = stored_body(reader, decision.caller);
	const struct refused_site refused = {
		.build = build,
		.tree = decision.tree,
		.caller = caller,
		.call = call_at(reader, caller, decision.il_offset),
		.callee = stored_body(reader, decision.callee),
		.reason = reason,
		.node_flags = decision.flags,
	};

	if (!decision.tree || !refused.call)
		return (struct advice){ 0 };

	const struct prescription prescription = prescribe(locator, reader, &refused);

	return advise(locator, reader, &refused, &prescription);
}

struct advice advice_of_remedy(enum remedy remedy)
{
	return (struct advice){ .text = remedy_table[remedy].text, .remedy = remedy_names[remedy] };
}
