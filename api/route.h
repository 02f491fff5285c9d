/*
 * A route describes one query. Parameter checks, command-line options and the OpenAPI document all
 * come from this description. route_table.c lists them.
 */
#pragma once

#include "api/fields.h"

struct request;
struct printer;

enum parameter_type {
	PARAMETER_TEXT,
	PARAMETER_METHOD,   /* text in the method-naming grammar */
	PARAMETER_INTEGER,  /* 0 to `maximum`, or to INT64_MAX if that is 0 */
	PARAMETER_BOOLEAN,  /* true or false; on the command line the value may be left out */
	PARAMETER_CHOICE,   /* one of `choices`; its number is the index */
	PARAMETER_CHOICES,  /* several, with commas; its number has bit N set for index N */
	PARAMETER_TIME,	    /* its number is microseconds since the epoch */
	PARAMETER_DURATION, /* 90, 15m, 2h; its number is microseconds */
};

/* Arrays of parameters, of fields and of choices end with a zeroed item. */
struct parameter {
	const char *name; /* min_share is --min-share on the command line */
	enum parameter_type type;
	const char *description;
	const char *fallback; /* stands in when the parameter is absent */
	const char *const *choices;
	int64_t maximum;
	bool required;
};

/* The common parameters that a route takes. They arrive resolved in request->filter. */
enum {
	FILTER_SERVICE = 1 << 0,
	FILTER_BUILD = 1 << 1,
	FILTER_PID = 1 << 2,	   /* and namespace, pod and node */
	FILTER_TIME = 1 << 3,	   /* since and until */
	FILTER_SCOPE = 1 << 4,	   /* scope, by default all */
	FILTER_SCOPE_OWN = 1 << 5, /* scope, by default own */
	FILTER_ALL = FILTER_SERVICE | FILTER_BUILD | FILTER_PID | FILTER_TIME | FILTER_SCOPE,
};

enum route_kind {
	ROUTE_LIST,	/* adds rows; takes limit, after, order and format */
	ROUTE_DOCUMENT, /* sets one nested object; takes format=json|text */
	ROUTE_RAW,	/* writes request->body, of `content_type` */
};

/* What a kubelet asks. The server answers these itself, to anyone and without a query. */
enum probe {
	PROBE_NONE,
	PROBE_LIVENESS,
	PROBE_READINESS,
};

struct route {
	const char *path;    /* "/v1/methods/{id}/il": {id} arrives as request->id */
	const char *name;    /* its operationId: "method_il" */
	const char *summary; /* one line */
	const char *description;
	enum route_kind kind;
	unsigned filters;
	const struct parameter *parameters;
	const struct field *fields;	  /* of each row, or of the document */
	const struct field *extra_fields; /* what a list has beside items and next */
	const char *content_type;
	bool open_to_loopback; /* needs no authorisation there, so holds no method names */
	enum probe probe;
	/* Runs in one read transaction, on any thread. Returns 0, or what request_fail returned. */
	int (*run)(struct request *request);
	/*
	 * Optional: the text format, made from the JSON reply (for a list, {"items": ...}). The
	 * command line calls it on what a daemon sent, so it must bear missing members. By default
	 * a list prints as a table and a document as "name: value" lines.
	 */
	void (*print_text)(struct printer *printer, const json_t *reply);
};

/* NULL follows the last. */
extern const struct route *const route_table[];

/* By operationId, or NULL. */
const struct route *route_named(const char *name);
/* By a request's path, or NULL. `id` gets the {id} part, for the caller to free, or NULL. */
const struct route *route_at(const char *path, char **id);

#define ROUTE_PARAMETERS_MAX 32
/* The route's own parameters, then the common ones that it takes. Returns how many. */
size_t route_parameters(const struct route *route,
			const struct parameter *parameters[ROUTE_PARAMETERS_MAX]);
