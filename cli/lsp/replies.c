#include "cli/lsp/replies.h"

#include "common/clock.h"
#include "common/text.h"

#include <sys/param.h>

#define PROBE_INTERVAL (2 * SECOND)
/* CPU samples, and findings that the daemon had cached, change with no sign in the probe. */
#define ROUND_INTERVAL_MAX (30 * SECOND)
/* Many open files must not keep a busy host's daemon at work: it rests this many times as long. */
#define REST_FACTOR 5
#define STALL_TIME (10 * SECOND)
#define STALLED "a query has had no answer for 10 seconds"

static void ask(struct replies *replies, struct reply *reply, struct inquiry inquiry)
{
	struct question *question = xcalloc(1, sizeof(*question));

	question->route = inquiry.route;
	question->id = xstrdup(inquiry.id);
	question->db = xstrdup(inquiry.db);
	question->known_hash = reply->body ? reply->hash : 0;
	question->context = reply;
	for (const char *const *name = inquiry.arguments; name && *name; name += 2) {
		if (name[1] && *name[1])
			arguments_add(&question->arguments, name[0], name[1]);
	}
	reply->is_asked = true;
	reply->asked_round = replies->round;
	if (replies->unanswered++ == 0)
		replies->last_progress = clock_monotonic();
	if (!inquiry.db && replies->unanswered_by_source++ == 0)
		replies->source_heard = clock_monotonic();
	asker_submit(replies->asker, question);
}

static void add_to_key(struct buffer *key, const char *text)
{
	buffer_add_text(key, text ?: "");
	buffer_add_char(key, '\0');
}

const struct reply *replies_get(struct replies *replies, struct inquiry inquiry)
{
	AUTO_BUFFER struct buffer key = { 0 };

	add_to_key(&key, inquiry.db);
	add_to_key(&key, inquiry.route);
	add_to_key(&key, inquiry.id);
	for (const char *const *name = inquiry.arguments; name && *name; name += 2)
		add_to_key(&key, name[1]);

	struct reply *reply =
		map_ensure(&replies->by_query, key.data, key.size, sizeof(*reply), NULL);
	bool is_wanted = !reply->is_known || (!inquiry.db && reply->asked_round < replies->round);
	bool can_answer = inquiry.db || !replies->trouble;

	reply->used_round = replies->round;
	if (is_wanted && can_answer && !reply->is_asked &&
	    replies->unanswered + 1 < ASKER_QUESTIONS_MAX)
		ask(replies, reply, inquiry);
	replies->has_missed |= !reply->is_known && can_answer;
	return reply;
}

/* True if the reply has changed. */
static bool take_answer(struct reply *reply, struct question *question)
{
	const char *problem = question->status == 200 ? NULL : question->error.text;
	bool is_gone = question->status == 400 || question->status == 404;
	bool has_changed =
		!reply->is_known || question->reply || !text_equal(problem, reply->problem);

	if (question->reply || is_gone) {
		json_decref(reply->body);
		reply->body = question->reply;
		reply->hash = question->hash;
		reply->is_absent = is_gone;
	}
	free(reply->problem);
	reply->problem = xstrdup(problem);
	reply->is_known = true;
	reply->is_asked = false;
	return has_changed;
}

static void question_free(struct question *question)
{
	arguments_free(&question->arguments);
	free(question->id);
	free(question->db);
	free(question);
}

static void reply_clear(struct reply *reply)
{
	json_decref(reply->body);
	free(reply->problem);
}

/* From now on every reply is out of date. Those that nobody has wanted of late are forgotten. */
static void start_round(struct replies *replies)
{
	MAP_FOREACH (struct reply, reply, &replies->by_query) {
		if (!reply->is_asked && reply->used_round + 1 < replies->round) {
			reply_clear(reply);
			map_remove(&replies->by_query, reply);
		}
	}
	replies->round++;
}

static bool take_probe(struct replies *replies, struct question *question, int64_t now)
{
	bool has_news = take_answer(&replies->services, question);

	replies->trouble = replies->services.problem;
	replies->is_stalled = false;
	if (!has_news && now - replies->round_started < ROUND_INTERVAL_MAX)
		return false;
	replies->round_started = now;
	if (question->known_hash || replies->round > 0 || replies->trouble)
		start_round(replies);
	return true;
}

static int64_t time_of_stall(const struct replies *replies)
{
	if (replies->unanswered_by_source == 0 || replies->trouble)
		return INT64_MAX;
	return replies->source_heard + STALL_TIME;
}

/* True if that ends a stall. A failure does not, until the next probe tells more. */
static bool hear_source(struct replies *replies, const struct question *question, int64_t now)
{
	replies->unanswered_by_source--;
	replies->source_heard = now;
	if (!replies->is_stalled || question->status < 0)
		return false;
	replies->is_stalled = false;
	replies->trouble = NULL;
	return true;
}

bool replies_advance(struct replies *replies, int64_t now)
{
	bool has_news = false;

	for (struct question *question; (question = asker_collect(replies->asker));) {
		int64_t rest =
			MIN(REST_FACTOR * (now - replies->last_progress), ROUND_INTERVAL_MAX);

		if (!question->db)
			has_news |= hear_source(replies, question, now);
		if (question->context == &replies->services)
			has_news |= take_probe(replies, question, now);
		else
			has_news |= take_answer(question->context, question);
		question_free(question);
		replies->unanswered--;
		replies->last_progress = now;
		replies->next_probe = MAX(replies->next_probe + rest, now + PROBE_INTERVAL);
		replies->next_probe = MIN(replies->next_probe, now + ROUND_INTERVAL_MAX);
	}
	if (now >= time_of_stall(replies)) {
		replies->trouble = STALLED;
		replies->is_stalled = has_news = true;
	}
	if (replies->unanswered == 0 && now >= replies->next_probe)
		ask(replies, &replies->services,
		    (struct inquiry){ .route = "services",
				      .arguments = (const char *[]){ "limit", "10000", NULL } });
	return has_news;
}

int64_t replies_next_duty(const struct replies *replies)
{
	return replies->unanswered > 0 ? time_of_stall(replies) : replies->next_probe;
}

void replies_free(struct replies *replies)
{
	MAP_FOREACH (struct reply, reply, &replies->by_query)
		reply_clear(reply);
	map_free(&replies->by_query);
	reply_clear(&replies->services);
}
