#include "common/hash.h"

#include <nettle/sha1.h>
#include <nettle/version.h>
#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Nettle 4 takes no length, and always writes the whole digest. */
#if NETTLE_VERSION_MAJOR >= 4
#define FINISH(function, state, size, digest) function(state, digest)
#else
#define FINISH(function, state, size, digest) function(state, size, digest)
#endif

static uint8_t fast_hash_secret[XXH3_SECRET_SIZE_MIN];

__attribute__((constructor)) static void choose_fast_hash_secret(void)
{
	if (getentropy(fast_hash_secret, sizeof(fast_hash_secret)) < 0)
		abort();
}

struct hasher hash_begin(void)
{
	struct hasher hasher;

	sha256_init(&hasher.state);
	return hasher;
}

void hash_add(struct hasher *hasher, const void *bytes, size_t size)
{
	sha256_update(&hasher->state, size, bytes);
}

void hash_add_text(struct hasher *hasher, const char *text)
{
	if (!text)
		text = "";
	hash_add(hasher, text, strlen(text) + 1);
}

void hash_finish(struct hasher *hasher, void *digest, size_t size)
{
	uint8_t whole[SHA256_SIZE];

	FINISH(sha256_digest, &hasher->state, SHA256_SIZE, whole);
	memcpy(digest, whole, size);
}

void hash_sha256(struct span bytes, uint8_t digest[SHA256_SIZE])
{
	struct hasher hasher = hash_begin();

	hash_add(&hasher, bytes.data, bytes.size);
	hash_finish(&hasher, digest, SHA256_SIZE);
}

void hash_sha1(struct span bytes, uint8_t digest[SHA1_SIZE])
{
	struct sha1_ctx state;

	sha1_init(&state);
	sha1_update(&state, bytes.size, bytes.data);
	FINISH(sha1_digest, &state, SHA1_SIZE, digest);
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

uint64_t hash_fast(const void *bytes, size_t size)
{
	return XXH3_64bits_withSecret(bytes, size, fast_hash_secret, sizeof(fast_hash_secret));
}

void buffer_add_hex(struct buffer *buffer, struct span bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		buffer_printf(buffer, "%02x", bytes.data[i]);
}
