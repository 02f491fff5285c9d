/* One input is the text of an inlinewatch.conf. */
#include "daemon/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CONFIG struct config config;
	struct error error;

	config_init(&config);
	config_parse(&config, span_of(data, size), "/etc/inlinewatch.conf", &error);
	return 0;
}
