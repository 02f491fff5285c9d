#include "common/letter_case.h"

#include <ctype.h>
#include <unicase.h>
#include <unistr.h>

/* Through the capital, since Greek has two small sigmas. */
static ucs4_t folded(ucs4_t character)
{
	return uc_tolower(uc_toupper(character));
}

size_t letter_in_common(const char *a, const char *b)
{
	ucs4_t left;
	ucs4_t right;

	if (isascii(*a))
		return tolower(*a) == tolower((unsigned char)*b);

	int size = u8_strmbtouc(&left, (const uint8_t *)a);
	if (size < 0 || u8_strmbtouc(&right, (const uint8_t *)b) != size)
		return *a == *b;
	return folded(left) == folded(right) ? (size_t)size : 0;
}

bool letters_are_alike(const char *a, const char *b, size_t size)
{
	for (size_t at = 0, step; at < size; at += step) {
		step = letter_in_common(a + at, b + at);
		if (step == 0)
			return false;
	}
	return true;
}

size_t length_before_foreign_case(const char *text, size_t size)
{
	for (size_t at = 0; at < size; at++) {
		ucs4_t character;

		if (u8_strmbtouc(&character, (const uint8_t *)text + at) > 1 &&
		    uc_tolower(character) != uc_toupper(character))
			return at;
	}
	return size;
}
