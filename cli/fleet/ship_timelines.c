#include "cli/fleet/ship_timelines.h"

#include "api/encode.h"
#include "api/time_text.h"
#include "common/log.h"
#include "store/deploy_rule.h"

#include <sys/param.h>

/* 0 if the member is no time. */
static int64_t member_time(const json_t *object, const char *name)
{
	int64_t time = 0;

	return parse_time(member_text(object, name, ""), 0, &time) ? MAX(time, 0) : 0;
}

/* A host that the service has left, as when its pods moved away, must not keep a build current. */
static int64_t end_of_turn(const json_t *deploy, const json_t *build)
{
	int64_t replaced = member_time(deploy, "replaced");
	int64_t last_seen = member_time(build, "last_seen");

	if (replaced || member_integer(deploy, "running", 0) > 0)
		return replaced;
	return clock_now() - last_seen > RESTART_TIME ? last_seen : 0;
}

static json_t *new_timeline(const struct shipper *shipper, const json_t *build,
			    const json_t *deploys)
{
	json_t *row = json_pack("{s:s, s:s, s:s, s:s, s:[], s:[], s:[]}", "host", shipper->host,
				"service", member_text(build, "service", ""), "build",
				member_text(build, "build", ""), "host_build",
				member_text(build, "host_build", ""), "labels", "starts", "ends");

	JSON_FOREACH (deploy, deploys) {
		json_object_set(row, "labels", json_object_get(deploy, "labels"));
		json_array_append_new(json_object_get(row, "starts"),
				      json_integer(member_time(deploy, "time") / MILLISECOND));
		json_array_append_new(json_object_get(row, "ends"),
				      json_integer(end_of_turn(deploy, build) / MILLISECOND));
	}
	return row;
}

/* An object with an array of deploys for each build. */
static int fetch_deploys(struct shipper *shipper, json_t *by_build, struct error *error)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *reply = NULL;

	arguments_set(&arguments, "limit", "all");
	if (shipper_fetch(shipper, "deploys", &arguments, &reply, error) < 0)
		return -EIO;
	JSON_FOREACH (deploy, json_object_get(reply, "items")) {
		const char *build = member_text(deploy, "build", "");

		if (!json_object_get(by_build, build))
			json_object_set_new(by_build, build, json_array());
		json_array_append(json_object_get(by_build, build), deploy);
	}
	return 0;
}

int ship_timelines(struct shipper *shipper, const json_t *builds, struct error *error)
{
	AUTO_JSON json_t *deploys = json_object();
	AUTO_JSON json_t *timelines = json_object();
	AUTO_BUFFER struct buffer rows = { 0 };

	if (fetch_deploys(shipper, deploys, error) < 0)
		return -EIO;
	JSON_FOREACH (build, builds) {
		const char *id = member_text(build, "host_build", "");
		AUTO_JSON json_t *row = new_timeline(shipper, build, json_object_get(deploys, id));

		json_object_set_new(timelines, id, json_copy(row));
		if (!row || json_equal(row, json_object_get(shipper->sent_timelines, id)))
			continue;
		json_object_set_new(row, "sent", json_integer(clock_now() / MILLISECOND));
		encode_json(&rows, row);
		buffer_add_char(&rows, '\n');
	}

	int result = clickhouse_insert(shipper->server, "timelines", buffer_span(&rows), error);

	if (result == 0) {
		json_decref(shipper->sent_timelines);
		shipper->sent_timelines = TAKE(timelines);
	}
	if (result == -ENOENT && !shipper->lacks_timelines)
		log_warning("the fleet will not see this host's rollbacks: %s", error->text);
	shipper->lacks_timelines = result == -ENOENT;
	return shipper->lacks_timelines ? 0 : result;
}
