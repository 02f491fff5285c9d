#pragma once

#include "common/buffer.h"

#include <nettle/sha2.h>

#define SHA256_SIZE 32
#define SHA1_SIZE 20

/* SHA-256 of input in pieces, for identities that input could try to forge. */
struct hasher {
	struct sha256_ctx state;
};

struct hasher hash_begin(void);
void hash_add(struct hasher *hasher, const void *bytes, size_t size);
/* Adds the text with its NUL, so that neighbouring fields cannot run together. NULL is empty. */
void hash_add_text(struct hasher *hasher, const char *text);
/* Writes the digest's first `size` bytes, which are at most SHA256_SIZE. */
void hash_finish(struct hasher *hasher, void *digest, size_t size);

void hash_sha256(struct span bytes, uint8_t digest[SHA256_SIZE]);
void hash_sha1(struct span bytes, uint8_t digest[SHA1_SIZE]);
/* Whether the bytes have this SHA-256, or this SHA-1, which older PDBs use. */
bool hash_matches(struct span bytes, struct span checksum);

/* For tables in memory. Its key is random in each process, so never store it. */
uint64_t hash_fast(const void *bytes, size_t size);

void buffer_add_hex(struct buffer *buffer, struct span bytes);
