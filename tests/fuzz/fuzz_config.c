/* One input is the text of an inlinewatch.conf, and a duration in the forms that no key takes. */
#include "common/quantity.h"
#include "daemon/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CONFIG struct config config;
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	struct error error;
	int64_t duration;

	parse_duration(text, DURATION_SECONDS | DURATION_CLOCK, &duration);
	config_init(&config);
	config_parse(&config, span_of(data, size), "/etc/inlinewatch.conf", &error);
	return 0;
}
