/* One input is a rules file, such as "inlined Cart.Total -> Money.Add\n". */
#include "analysis/site_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_SITE_RULES struct site_rules rules = { 0 };
	struct error error;

	if (site_rules_parse("rules", span_of(data, size), &rules, &error) == 0)
		site_rules_match(&rules, true, "Shop.Cart.Total(int)", "Shop.Money.Add(Money)");
	return 0;
}
