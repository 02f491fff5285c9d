#include "dotnet/source/basic_columns.h"

#include "common/text.h"

#include <ctype.h>
#include <strings.h>

#define STATEMENT_LINES_MAX 100
#define STEPS_MAX 1000

/* What loops, operators, literals and `Await` are compiled into. */
#define IMPLIED_MEMBERS                                                                              \
	"Add Chars Combine Compare Concat Create CreateInstance Current Dispose ElementAtOrDefault " \
	"Empty Enter Equals Format GetAwaiter GetEnumerator GetResult GetValueOrDefault HasValue "   \
	"Invoke IsCompleted Item MoveNext Remove Round Value Zero One"
#define HELPER_TYPES "Conversions Operators NewLateBinding ProjectData RuntimeHelpers Utils"
/* The names after these are compiled elsewhere, or are no calls. */
#define FOREIGN_WORDS "Function Sub From Aggregate AddressOf NameOf GetType REM"

struct word {
	const char *text;
	struct extent extent;
	bool is_quoted; /* it follows a quotation mark, a comment or XML, so it may not be code */
};

struct words LIST_OF(struct word);

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

struct scanner {
	struct arena *arena;
	struct words words;
	bool in_string;
	bool in_doubt; /* for the rest of the statement */
};

static void note_symbol(struct scanner *scanner, const char *at)
{
	bool starts_xml = *at == '<' && (is_word_byte(at[1]) || at[1] == '?' || at[1] == '!');

	if (*at == '"')
		scanner->in_string = !scanner->in_string;
	else if (!scanner->in_string && (*at == '\'' || starts_xml || text_starts_with(at, "$\"")))
		scanner->in_doubt = true;
}

static void scan_line(struct scanner *scanner, const char *line, struct position at,
		      struct position end)
{
	const char *rest = line + line_offset_of_column(line, at.column);

	while (*rest && position_compare(at, end) < 0) {
		struct word word = { .extent.start = at,
				     .is_quoted = scanner->in_string || scanner->in_doubt };
		const char *start = rest;

		if (!is_word_byte(*rest)) {
			note_symbol(scanner, rest++);
			at.column++;
			continue;
		}
		while (is_word_byte(*rest))
			at.column += columns_of_byte(*rest++);
		word.text = arena_strndup(scanner->arena, start, (size_t)(rest - start));
		word.extent.end = at;
		scanner->in_doubt |= !scanner->in_string && text_is_among(word.text, FOREIGN_WORDS);
		LIST_ADD(scanner->arena, scanner->words, word);
	}
}

static const char *name_in_source(const struct step *step)
{
	const char *member = step->call.member;

	if (step->code.opcode == IL_LDLEN)
		return "Length";
	if (!member)
		return step->operand ?: "";
	if (text_equal(member, ".ctor"))
		return step->call.type;
	return text_starts_with(member, "get_") || text_starts_with(member, "set_") ? member + 4
										    : member;
}

/* Any property with parameters may be the default one, which is used without its name. */
static bool may_be_implied(const struct step *step)
{
	const struct written_call *call = &step->call;

	if ((text_starts_with(call->member, "get_") && call->parameter_count > 0) ||
	    (text_starts_with(call->member, "set_") && call->parameter_count > 1))
		return true;
	return text_is_among(name_in_source(step), IMPLIED_MEMBERS) ||
	       text_is_among(call->type, HELPER_TYPES) || call->is_delegate;
}

static bool is_declared(struct words words, const struct word *word)
{
	return word + 1 < words.items + words.count && strcasecmp(word[1].text, "As") == 0;
}

/* A constructor's type must follow `New`. Letter case means nothing in Visual Basic. */
static struct extent find_only_word(struct words words, const struct step *step)
{
	const struct word *found = NULL;

	LIST_FOREACH (word, words) {
		if (strcasecmp(word->text, name_in_source(step)) != 0)
			continue;
		if (found || word->is_quoted || is_declared(words, word))
			return (struct extent){ 0 };
		found = word;
	}

	bool follows_new = found && found > words.items && strcasecmp(found[-1].text, "New") == 0;
	return found && follows_new == text_equal(step->call.member, ".ctor")
		       ? found->extent
		       : (struct extent){ 0 };
}

static bool has_namesake(struct steps steps, const struct step *step)
{
	LIST_FOREACH (other, steps)
		if (other != step && strcasecmp(name_in_source(other), name_in_source(step)) == 0)
			return true;
	return false;
}

void basic_columns_find(const struct source_text *text, const struct written_statement *statement)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct scanner scanner = { .arena = &arena };
	struct extent extent = statement->extent;

	if (extent.end.line - extent.start.line >= STATEMENT_LINES_MAX ||
	    statement->steps.count > STEPS_MAX)
		return;
	for (struct position at = extent.start; at.line <= extent.end.line;
	     at = (struct position){ at.line + 1, 1 })
		scan_line(&scanner, source_text_line(text, at.line), at, extent.end);
	if (scanner.words.count > SOURCE_TOKENS_MAX)
		return;
	LIST_FOREACH (step, statement->steps)
		if (step->call.member && !may_be_implied(step) &&
		    !has_namesake(statement->steps, step))
			step->found = find_only_word(scanner.words, step);
}
