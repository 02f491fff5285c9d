#include "dotnet/source/call_columns.h"

#include "common/text.h"
#include "dotnet/source/source_tokens.h"

#define CALLS_MAX 1000
#define NO_TOKEN SIZE_MAX

/* Where a call may be written: its first and last token, and the token after which it is made. */
struct mention {
	size_t first;
	size_t last;
	size_t made_after;
};

struct search {
	struct source_tokens tokens;
	bool *taken; /* by token: it belongs to a lambda, to nameof, or to a call found before */
	struct mention *mentions;
	size_t mention_count;
	size_t mention_capacity;
};

typedef bool mention_reader(const struct source_tokens *tokens, size_t index, const char *name,
			    struct mention *mention);

static const char *const operator_names[][2] = {
	{ "op_Addition", "+" },
	{ "op_Subtraction", "-" },
	{ "op_Multiply", "*" },
	{ "op_Division", "/" },
	{ "op_Modulus", "%" },
	{ "op_Equality", "==" },
	{ "op_Inequality", "!=" },
	{ "op_LessThan", "<" },
	{ "op_GreaterThan", ">" },
	{ "op_LessThanOrEqual", "<=" },
	{ "op_GreaterThanOrEqual", ">=" },
	{ "op_BitwiseAnd", "&" },
	{ "op_BitwiseOr", "|" },
	{ "op_ExclusiveOr", "^" },
	{ "op_LeftShift", "<<" },
	{ "op_Increment", "++" },
	{ "op_Decrement", "--" },
	{ "op_UnaryNegation", "-" },
	{ "op_OnesComplement", "~" },
};

static bool token_is_any(const struct source_tokens *tokens, size_t index, const char *const *texts)
{
	for (; *texts; texts++)
		if (source_token_is(tokens, index, *texts))
			return true;
	return false;
}

static bool is_identifier(const struct source_tokens *tokens, size_t index)
{
	return index < tokens->count && tokens->items[index].is_identifier;
}

/* The index after the `<...>` that starts at `index`, or `index` itself if none does. */
static size_t skip_type_arguments(const struct source_tokens *tokens, size_t index)
{
	static const char *const inside[] = { ",", ".", "?", "[", "]", "(", ")", "*", "::", NULL };
	size_t depth = 0;

	for (size_t at = index; at < tokens->count; at++) {
		if (source_token_is(tokens, at, "<"))
			depth++;
		else if (depth > 0 && source_token_is(tokens, at, ">"))
			depth--;
		else if (depth == 0 ||
			 !(is_identifier(tokens, at) || token_is_any(tokens, at, inside)))
			break;
		if (depth == 0)
			return at + 1;
	}
	return index;
}

static size_t end_of_arguments(const struct source_tokens *tokens, size_t name)
{
	size_t open = skip_type_arguments(tokens, name + 1);

	return source_token_is(tokens, open, "(") ? tokens->items[open].partner : NO_TOKEN;
}

/* An assignment is made when its right side has been evaluated. */
static size_t end_of_expression(const struct source_tokens *tokens, size_t index)
{
	size_t depth = tokens->items[index].depth;

	while (index < tokens->count && tokens->items[index].depth >= depth &&
	       !(tokens->items[index].depth == depth && source_token_is(tokens, index, ",")))
		index++;
	return index;
}

static bool follows_new(const struct source_tokens *tokens, size_t index)
{
	while (index >= 2 && source_token_is(tokens, index - 1, "."))
		index -= 2;
	return source_token_is(tokens, index - 1, "new");
}

static bool read_invocation(const struct source_tokens *tokens, size_t index, const char *name,
			    struct mention *mention)
{
	if (!source_token_is(tokens, index, name) || follows_new(tokens, index))
		return false;
	mention->made_after = end_of_arguments(tokens, index);
	return mention->made_after != NO_TOKEN;
}

/* Any name before a `(` that no other call has taken: a variable that holds a delegate. */
static bool read_delegate_call(const struct source_tokens *tokens, size_t index, const char *name,
			       struct mention *mention)
{
	static const char *const keywords[] = {
		"if",	  "while",  "for",	 "foreach", "switch", "return",	  "using", "lock",
		"typeof", "sizeof", "nameof",	 "default", "new",    "checked",  "await", "throw",
		"when",	  "is",	    "in",	 "and",	    "or",     "not",	  "var",   "fixed",
		"static", "async",  "unchecked", "base",    "this",   "delegate", NULL,
	};

	(void)name;
	if (!is_identifier(tokens, index) || token_is_any(tokens, index, keywords) ||
	    follows_new(tokens, index))
		return false;
	mention->made_after = end_of_arguments(tokens, index);
	return mention->made_after != NO_TOKEN;
}

static bool is_assigned(const struct source_tokens *tokens, size_t last)
{
	static const char *const assignments[] = { "=",	 "+=", "-=",  "*=",   "/=", "%=", "&=",
						   "|=", "^=", "<<=", "?\?=", "++", "--", NULL };

	return token_is_any(tokens, last + 1, assignments);
}

static bool read_getter(const struct source_tokens *tokens, size_t index, const char *name,
			struct mention *mention)
{
	(void)mention;
	return source_token_is(tokens, index, name) && !source_token_is(tokens, index + 1, "=") &&
	       !follows_new(tokens, index);
}

static bool read_setter(const struct source_tokens *tokens, size_t index, const char *name,
			struct mention *mention)
{
	if (!source_token_is(tokens, index, name) || !is_assigned(tokens, index))
		return false;
	mention->made_after = end_of_expression(tokens, index);
	return true;
}

static bool read_brackets(const struct source_tokens *tokens, size_t index, struct mention *mention)
{
	static const char *const operand_ends[] = { ")", "]", "?", "!", NULL };
	static const char *const before_collection[] = { "return", "in", "is", NULL };

	if (!source_token_is(tokens, index, "[") ||
	    token_is_any(tokens, index - 1, before_collection) ||
	    !(is_identifier(tokens, index - 1) || token_is_any(tokens, index - 1, operand_ends)))
		return false;
	mention->last = tokens->items[index].partner;
	mention->made_after = mention->last;
	return mention->last < tokens->count && mention->last > index + 1 &&
	       !follows_new(tokens, index - 1);
}

static bool read_indexer_getter(const struct source_tokens *tokens, size_t index, const char *name,
				struct mention *mention)
{
	(void)name;
	return read_brackets(tokens, index, mention) &&
	       !source_token_is(tokens, mention->last + 1, "=");
}

static bool read_indexer_setter(const struct source_tokens *tokens, size_t index, const char *name,
				struct mention *mention)
{
	(void)name;
	if (!read_brackets(tokens, index, mention) || !is_assigned(tokens, mention->last))
		return false;
	mention->made_after = end_of_expression(tokens, index);
	return true;
}

/* An indexer that returns a reference, as a span's does, is read even to be assigned. */
static bool read_any_indexer(const struct source_tokens *tokens, size_t index, const char *name,
			     struct mention *mention)
{
	(void)name;
	return read_brackets(tokens, index, mention);
}

static bool read_named_construction(const struct source_tokens *tokens, size_t index,
				    const char *type, struct mention *mention)
{
	size_t name = index + 1;
	size_t after;

	if (!source_token_is(tokens, index, "new"))
		return false;
	while (source_token_is(tokens, name + 1, ".") && is_identifier(tokens, name + 2))
		name += 2;
	after = skip_type_arguments(tokens, name + 1);
	mention->last = name;
	mention->made_after =
		source_token_is(tokens, after, "(") ? tokens->items[after].partner : name;
	return source_token_is(tokens, name, type) && !source_token_is(tokens, after, "[");
}

static bool read_unnamed_construction(const struct source_tokens *tokens, size_t index,
				      const char *type, struct mention *mention)
{
	static const char *const keywords[] = { "new", "base", "this", NULL };

	(void)type;
	if (!token_is_any(tokens, index, keywords) || !source_token_is(tokens, index + 1, "("))
		return false;
	mention->made_after = tokens->items[index + 1].partner;
	return true;
}

static bool read_operator(const struct source_tokens *tokens, size_t index, const char *symbol,
			  struct mention *mention)
{
	const struct source_token *token = &tokens->items[index];
	size_t length = strlen(symbol);

	(void)mention;
	if (source_token_is(tokens, index, symbol))
		return true;
	return token->length == length + 1 && memcmp(token->text, symbol, length) == 0 &&
	       is_assigned(tokens, index - 1) && token->text[length] == '=';
}

static int compare_mentions(const void *a, const void *b)
{
	const struct mention *left = a;
	const struct mention *right = b;

	if (left->made_after != right->made_after)
		return left->made_after < right->made_after ? -1 : 1;
	/* In a.X = b.X = 0, the right one is made first. */
	return (left->first < right->first) - (left->first > right->first);
}

static void collect_mentions(struct search *search, mention_reader *read, const char *name)
{
	search->mention_count = 0;
	for (size_t i = 0; i < search->tokens.count; i++) {
		struct mention mention = { i, i, i };

		if (!search->taken[i] && read(&search->tokens, i, name, &mention))
			ARRAY_APPEND(search->mentions, search->mention_count,
				     search->mention_capacity, mention);
	}
}

/* The compiler lays the arms of ?: and of a switch out as it likes; precedence orders operators. */
static bool order_is_certain(const struct search *search, bool of_operators)
{
	static const char *const arm_separators[] = { ":", "=>", NULL };
	size_t first = search->mentions[0].first;
	size_t last = search->mentions[search->mention_count - 1].first;

	for (size_t i = first; i <= last; i++) {
		if (token_is_any(&search->tokens, i, arm_separators))
			return false;
	}
	for (size_t i = 1; of_operators && i < search->mention_count; i++) {
		const struct source_token *items = search->tokens.items;

		if (items[search->mentions[i].first].depth != items[first].depth ||
		    is_assigned(&search->tokens, first - 1))
			return false;
	}
	return true;
}

static struct extent extent_of_mention(const struct search *search, const struct mention *mention)
{
	struct extent extent = search->tokens.items[mention->first].extent;
	struct position end = search->tokens.items[mention->last].extent.end;

	if (end.line == extent.start.line)
		extent.end = end;
	return extent;
}

static bool written_alike(const struct written_call *a, const struct written_call *b)
{
	return text_equal(a->member, b->member) && a->is_delegate == b->is_delegate &&
	       (!text_equal(a->member, ".ctor") || text_equal(a->type, b->type));
}

/* The calls of a statement that are written like its call number `first`, and not yet found. */
struct group {
	const struct written_statement *statement;
	size_t first;
	size_t count;
};

static bool try_reader(struct search *search, const struct group *group, mention_reader *read,
		       const char *name)
{
	struct written_call *calls = group->statement->calls;
	size_t next = 0;

	collect_mentions(search, read, name);
	if (search->mention_count == 0 || search->mention_count != group->count ||
	    !order_is_certain(search, read == read_operator))
		return false;
	qsort(search->mentions, search->mention_count, sizeof(struct mention), compare_mentions);
	for (size_t i = group->first; next < search->mention_count; i++) {
		const struct mention *mention = &search->mentions[next];

		if (!written_alike(&calls[group->first], &calls[i]))
			continue;
		calls[i].found = extent_of_mention(search, mention);
		/* A property's name may be that of a getter, a setter and a delegate at once. */
		search->taken[mention->first] = read == read_invocation;
		next++;
	}
	return true;
}

static size_t count_unfound(const struct written_statement *statement, const char *member)
{
	size_t count = 0;

	for (size_t i = 0; i < statement->call_count; i++)
		count += text_equal(statement->calls[i].member, member) &&
			 statement->calls[i].found.start.line == 0;
	return count;
}

static bool has_list_pattern(const struct source_tokens *tokens)
{
	static const char *const before[] = { "is", "not", "and", "or", "case", ":", NULL };

	for (size_t i = 1; i < tokens->count; i++) {
		if (source_token_is(tokens, i, "[") &&
		    (token_is_any(tokens, i - 1, before) ||
		     source_token_is(tokens, tokens->items[i].partner + 1, "=>")))
			return true;
	}
	return false;
}

static bool has_index_or_range(const struct source_tokens *tokens)
{
	for (size_t i = 1; i < tokens->count; i++) {
		if ((source_token_is(tokens, i - 1, "[") && source_token_is(tokens, i, "^")) ||
		    (source_token_is(tokens, i - 1, ".") && source_token_is(tokens, i, ".")))
			return true;
	}
	return false;
}

/* An array's Length and [i] are no calls, so they could be taken for calls that are not written. */
static bool may_be_implied(const struct source_tokens *tokens, const char *member)
{
	if (text_equal(member, "get_Length") || text_equal(member, "get_Count"))
		return has_index_or_range(tokens) || has_list_pattern(tokens);
	if (text_equal(member, "get_Item") || text_equal(member, "get_Chars"))
		return has_list_pattern(tokens);
	return false;
}

static void find_by_name(struct search *search, const struct group *group)
{
	const struct written_call *call = &group->statement->calls[group->first];
	const char *member = call->member;
	const char *accessed = strchr(member, '_') ? strchr(member, '_') + 1 : member;

	if (may_be_implied(&search->tokens, member))
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(operator_names); i++) {
		if (text_equal(member, operator_names[i][0])) {
			try_reader(search, group, read_operator, operator_names[i][1]);
			return;
		}
	}
	if (text_equal(member, ".ctor")) {
		try_reader(search, group, read_named_construction, call->type);
	} else if (text_equal(member, "get_Item") || text_equal(member, "get_Chars")) {
		if (!try_reader(search, group, read_indexer_getter, NULL) &&
		    count_unfound(group->statement, "set_Item") == 0 && strstr(call->type, "Span"))
			try_reader(search, group, read_any_indexer, NULL);
	} else if (text_equal(member, "set_Item")) {
		try_reader(search, group, read_indexer_setter, NULL);
	} else if (text_starts_with(member, "get_")) {
		try_reader(search, group, read_getter, accessed);
	} else if (text_starts_with(member, "set_") || text_starts_with(member, "add_") ||
		   text_starts_with(member, "remove_")) {
		try_reader(search, group, read_setter, accessed);
	} else {
		try_reader(search, group, read_invocation, member);
	}
}

/* For what is written without its name, once everything named has been found. */
static void find_by_elimination(struct search *search, const struct group *group)
{
	const struct written_call *call = &group->statement->calls[group->first];

	if (call->is_delegate)
		try_reader(search, group, read_delegate_call, NULL);
	else if (text_equal(call->member, ".ctor") &&
		 count_unfound(group->statement, ".ctor") == group->count)
		try_reader(search, group, read_unnamed_construction, NULL);
}

static void for_each_group(struct search *search, const struct written_statement *statement,
			   void (*find)(struct search *, const struct group *))
{
	for (size_t first = 0; first < statement->call_count; first++) {
		struct group group = { statement, first, 0 };
		bool seen = statement->calls[first].found.start.line != 0;

		for (size_t i = 0; i < statement->call_count && !seen; i++) {
			bool alike = written_alike(&statement->calls[first], &statement->calls[i]);

			seen = alike && i < first;
			group.count += alike;
		}
		if (!seen)
			find(search, &group);
	}
}

static void take_foreign_tokens(struct search *search, const struct written_statement *statement)
{
	const struct source_tokens *tokens = &search->tokens;

	for (size_t n = 0; n < statement->nested_count; n++) {
		struct extent nested = statement->nested[n];

		if (!extent_contains(statement->extent, nested) ||
		    extent_equal(statement->extent, nested))
			continue;
		for (size_t i = 0; i < tokens->count; i++)
			search->taken[i] |= extent_contains(nested, tokens->items[i].extent);
	}
	for (size_t i = 0; i < tokens->count; i++) {
		size_t end = source_token_is(tokens, i, "nameof") ? end_of_arguments(tokens, i) : 0;

		while (end != NO_TOKEN && i < end)
			search->taken[i++] = true;
	}
}

void call_columns_find(const struct source_text *text, const struct written_statement *statement)
{
	struct search search = { 0 };

	for (size_t i = 0; i < statement->call_count; i++)
		statement->calls[i].found = (struct extent){ 0 };
	if (statement->call_count <= CALLS_MAX &&
	    source_tokenize(text, statement->extent, &search.tokens)) {
		search.taken = xcalloc(search.tokens.count + 1, sizeof(*search.taken));
		take_foreign_tokens(&search, statement);
		for_each_group(&search, statement, find_by_name);
		for_each_group(&search, statement, find_by_elimination);
	}
	source_tokens_free(&search.tokens);
	free(search.taken);
	free(search.mentions);
}
