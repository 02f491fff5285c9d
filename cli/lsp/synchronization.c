/* Keeps the texts of the open files as the editor has them. */
#include "cli/lsp/handlers.h"
#include "cli/lsp/paths.h"

#define NOT_OPEN "the document is not open"

const char *uri_in(const json_t *params)
{
	return member_text(json_object_get(params, "textDocument"), "uri", "");
}

static void take_version(struct document *document, const json_t *params)
{
	document->version = member_integer(json_object_get(params, "textDocument"), "version",
					   document->version);
}

const char *open_document(struct server *server, const json_t *params)
{
	const json_t *item = json_object_get(params, "textDocument");
	bool is_new;

	if (!*uri_in(params) || !member_text(item, "text", NULL))
		return "textDocument needs a uri and a text";

	struct document *document =
		map_ensure_text(&server->documents, uri_in(params), sizeof(*document), &is_new);
	if (is_new) {
		document->uri = (const char *)map_key(document).data;
		document->path = path_of_uri(document->uri);
		document->text.encoding = server->encoding;
		document->text.is_csharp = path_is_csharp(document->path);
	}
	take_version(document, params);
	editor_text_set(&document->text, span_of_text(member_text(item, "text", "")));
	document->is_out_of_step = false;
	document_take_checksums(document);
	server_touch(server, document);
	/* The query starts now, ahead of the first request. */
	server_document(server, document->uri);
	return NULL;
}

const char *change_document(struct server *server, const json_t *params)
{
	struct document *document = map_find_text(&server->documents, uri_in(params));
	const json_t *changes = json_object_get(params, "contentChanges");

	if (!document)
		return NOT_OPEN;
	document->is_out_of_step |= !json_is_array(changes);
	JSON_FOREACH (change, changes) {
		if (!editor_text_change(&document->text, change))
			document->is_out_of_step = true;
		else if (!json_is_object(json_object_get(change, "range")))
			document->is_out_of_step = false;
	}
	take_version(document, params);
	server_touch(server, document);
	return document->is_out_of_step ? "a change was malformed, so the marks are hidden" : NULL;
}

const char *save_document(struct server *server, const json_t *params)
{
	struct document *document = map_find_text(&server->documents, uri_in(params));

	if (!document)
		return NOT_OPEN;
	document_take_checksums(document);
	server_touch(server, document);
	if (server->settings.analyze_on_save)
		analyze_on_save(server, document);
	return NULL;
}

const char *close_document(struct server *server, const json_t *params)
{
	struct document *document = map_find_text(&server->documents, uri_in(params));

	if (!document)
		return NOT_OPEN;
	if (document->has_diagnostics)
		channel_notify(&server->channel, "textDocument/publishDiagnostics",
			       json_pack("{s:s, s:[]}", "uri", document->uri, "diagnostics"));
	document_free(document);
	map_remove(&server->documents, document);
	return NULL;
}
