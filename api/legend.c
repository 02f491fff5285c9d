#include "api/legend.h"

#include "api/printer.h"
#include "common/map.h"
#include "common/text.h"
#include "dotnet/jit/reasons.h"
#include "store/verdict.h"

#define SHOWN_COLUMNS 12

static const struct {
	const char *shown;
	const char *meaning;
} terms[] = {
	[LEGEND_REGRESSION] = { "regression", "The old build inlined the call and the new one "
					      "refuses it, for a cause other than the traffic." },
	[LEGEND_NEW_REFUSAL] = { "new_refusal",
				 "The call is new, and its callee cannot be inlined." },
	[LEGEND_IMPROVEMENT] = { "improvement", "The new build inlines a call that the old one "
						"refused, for a cause other than the traffic." },
	[LEGEND_DRIFT] = { "drift", "The verdict differs, but is not known to differ because of an "
				    "edit. Two runs of one build can differ like this." },
	[LEGEND_ACCEPTED] = { "(accepted)", "A rules file expects this, so it fails no gate." },
	[LEGEND_OLD_AND_NEW] = { "A -> B", "A is about the old build, and B about the new one." },
	[LEGEND_GUARDED_TARGET] = { "guarded target",
				    "The JIT guessed from the profile that a virtual or delegate call "
				    "goes to this method. With none, it named no guess." },
	[LEGEND_ROOT] = { "root", "A method that the JIT compiled, with all that it inlined." },
	[LEGEND_NESTED] = { "nested inline",
			    "An inline within the callee, which is lost or won together with it." },
	[LEGEND_CALL_MARK] = { "^^^", "These characters are the call." },
	[LEGEND_STATEMENT_MARK] = { "~",
				    "The call is somewhere in the statement that starts on the line above." },
	[LEGEND_SIZE] = { "N B", "The callee has N bytes of IL." },
	[LEGEND_IL_OFFSET] = { "IL_nnnn",
			       "The call has no source line. This is its offset in the caller's IL." },
	[LEGEND_INSTANTIATION] = { "[TYPE]", "The code has these type arguments. __Canon stands "
					     "for all reference types." },
	[LEGEND_ADDITION] = { "[foreach]",
			      "The compiler added this code, for the construct in the brackets." },
	[LEGEND_GUARDED] = { "guarded", "The JIT guessed the target and inlined it behind a check. "
					"Any other target takes a call." },
	[LEGEND_MIXED] = { "mixed",
			   "The call is inlined in some of the optimised code, and refused in some." },
	[LEGEND_INTRINSIC] = { "intrinsic",
			       "The JIT knows this method, and makes instructions of it itself." },
	[LEGEND_UNREPORTED] = { "unreported", "The JIT reported nothing. It may have removed the "
					      "call as dead code, or expanded it itself." },
	[LEGEND_TIER_0] = { "tier0",
			    "Only the caller's loops were optimised (OSR). This call comes before "
			    "them, and runs in tier 0 code, which inlines nothing." },
	[LEGEND_NO_DATA] = { "no data",
			     "The caller has no verdicts. `inlinewatch why CALLER` gives the cause." },
	[LEGEND_DISCARDED] = { "discarded",
			       "This is not in the code. It lies in a callee that the JIT then "
			       "refused, or before the loop at which OSR code starts." },
	[LEGEND_TARGET] = { "as METHOD",
			    "This override or delegate target was inlined in the callee's place." },
	[LEGEND_CACHED] = { "(cached)",
			    "The JIT refused the callee earlier for this reason, and remembered that." },
	[LEGEND_INFERRED] = { "(inferred)",
			      "This is the likeliest verdict, but not certain. The JIT's report fits "
			      "a like call too, or OSR code may start at a later loop." },
	[LEGEND_UNPLACED] = { "unplaced", "The JIT's report fits no call in the IL." },
	[LEGEND_SHARED_SAMPLES] = { "up to N%", "Several calls lead to these CPU samples, and each "
						"shows all of them." },
	[LEGEND_FINDING] = { "IWnnn",
			     "This is the code of the rule that made the finding. The place before it is that of the refused call." },
	[LEGEND_EDIT] = { "Edit",
			  "Make the edit here. The remedy in brackets is described above. It gets the call inlined; measure whether that is faster." },
	[LEGEND_PROFILE] = { "profile data",
			     "With default settings, the runtime counts a method's branches and call targets before it optimises the method." },
};

_Static_assert(ARRAY_LENGTH(terms) == LEGEND_TERM_COUNT && LEGEND_TERM_COUNT <= 64,
	       "each term needs a meaning and a bit");

void legend_add(struct legend *legend, enum legend_term term)
{
	legend->terms |= UINT64_C(1) << term;
}

void legend_add_verdict(struct legend *legend, const char *verdict)
{
	for (enum legend_term term = 0; term < LEGEND_TERM_COUNT; term++) {
		if (text_equal(verdict, terms[term].shown))
			legend_add(legend, term);
	}
}

void legend_add_reason(struct legend *legend, const char *reason)
{
	const struct reason_entry *entry = reason_lookup(reason);

	for (size_t i = 0; entry && i < LEGEND_REASONS_MAX; i++) {
		if (!legend->reasons[i] || legend->reasons[i] == entry) {
			legend->reasons[i] = entry;
			return;
		}
	}
}

bool legend_is_empty(const struct legend *legend)
{
	return legend->terms == 0 && !legend->reasons[0];
}

void print_legend(struct printer *printer)
{
	const struct legend *legend = &printer->legend;

	print_line(printer, STYLE_DIM, "Legend");
	for (enum legend_term term = 0; term < LEGEND_TERM_COUNT; term++) {
		if (legend->terms & (UINT64_C(1) << term))
			print_definition(printer, SHOWN_COLUMNS, terms[term].shown,
					 terms[term].meaning);
	}
	for (size_t i = 0; i < LEGEND_REASONS_MAX && legend->reasons[i]; i++)
		print_definition(printer, SHOWN_COLUMNS, legend->reasons[i]->text,
				 legend->reasons[i]->meaning);
}

void print_doubt(struct printer *printer, const json_t *call)
{
	if (text_equal(member_text(call, "placement", NULL), placement_names[PLACEMENT_INFERRED]))
		print_term(printer, STYLE_YELLOW, LEGEND_INFERRED, " (inferred)");
}

/* A bit for each enum verdict_origin. `trust` gets each such sentence as a key. */
static unsigned origins_in(json_t *value, struct map *trust)
{
	const char *origin = member_text(value, "origin", NULL);
	unsigned origins = 0;
	const char *name;
	json_t *member;
	size_t index;

	if (member_text(value, "trust", NULL))
		map_ensure_text(trust, member_text(value, "trust", ""), 1, NULL);
	for (size_t i = 0; origin && origin_names[i]; i++)
		origins |= (unsigned)text_equal(origin, origin_names[i]) << i;
	json_object_foreach(value, name, member)
	{
		/* These are the other builds that have a method. */
		if (!text_equal(name, "builds"))
			origins |= origins_in(member, trust);
	}
	json_array_foreach(value, index, member) origins |= origins_in(member, trust);
	return origins;
}

void print_origin_note(struct printer *printer, const json_t *reply)
{
	AUTO_MAP struct map trust = { 0 };
	unsigned origins = origins_in((json_t *)reply, &trust);

	if (!(origins & 1U << ORIGIN_PREDICTED))
		return;

	AUTO_FREE char *note = xasprintf(
		"%s verdicts are predicted: the JIT compiled the code without running it, and so "
		"without profile data. Those of a running program can differ.",
		origins & 1U << ORIGIN_OBSERVED ? "Some of these" : "These");

	print_line_end(printer);
	print_paragraph(printer, STYLE_YELLOW, 0, note);
	MAP_FOREACH (char, sentence, &trust)
		print_paragraph(printer, STYLE_PLAIN, 2, (const char *)map_key(sentence).data);
}
