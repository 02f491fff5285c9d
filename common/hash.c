#include "common/hash.h"

#include <nettle/sha1.h>
#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint8_t fast_hash_secret[XXH3_SECRET_SIZE_MIN];

__attribute__((constructor)) static void choose_fast_hash_secret(void)
{
	if (getentropy(fast_hash_secret, sizeof(fast_hash_secret)) < 0)
		abort();
}

void hash_sha256(struct span bytes, uint8_t digest[SHA256_SIZE])
{
	struct sha256_ctx state;

	sha256_init(&state);
	sha256_update(&state, bytes.size, bytes.data);
	sha256_digest(&state, SHA256_SIZE, digest);
}

static void hash_sha1(struct span bytes, uint8_t digest[SHA1_SIZE])
{
	struct sha1_ctx state;

	sha1_init(&state);
	sha1_update(&state, bytes.size, bytes.data);
	sha1_digest(&state, SHA1_SIZE, digest);
}

bool hash_matches(struct span bytes, struct span checksum)
{
	uint8_t digest[SHA256_SIZE];

	if (checksum.size == SHA256_SIZE)
		hash_sha256(bytes, digest);
	else if (checksum.size == SHA1_SIZE)
		hash_sha1(bytes, digest);
	else
		return false;
	return memcmp(digest, checksum.data, checksum.size) == 0;
}

void hash_add_text(struct sha256_ctx *state, const char *text)
{
	if (!text)
		text = "";
	sha256_update(state, strlen(text) + 1, (const uint8_t *)text);
}

uint64_t hash_fast(const void *bytes, size_t size)
{
	return XXH3_64bits_withSecret(bytes, size, fast_hash_secret, sizeof(fast_hash_secret));
}

void buffer_add_hex(struct buffer *buffer, struct span bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		buffer_printf(buffer, "%02x", bytes.data[i]);
}
