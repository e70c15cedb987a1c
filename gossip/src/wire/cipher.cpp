#include "wire/cipher.hpp"

#include "wire/bytes.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <stdexcept>
#include <utility>

namespace ringlet::gossip::wire {

namespace {

constexpr std::size_t nonce_size = 12;
constexpr std::size_t tag_size = 16;
constexpr std::size_t block_size = 16;
constexpr char padded_version = 0;
constexpr char unpadded_version = 1;

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("ringlet: OpenSSL failed to provide AES-GCM or a nonce");
}

/// Changes in the child of a `fork`.
unsigned process_generation() {
  static std::atomic<unsigned> generation = 0;
  static const int failure = ::pthread_atfork(nullptr, nullptr, [] { ++generation; });
  require(failure == 0);
  return generation.load(std::memory_order_relaxed);
}

/// Draws many at a time, since a call of `RAND_bytes` costs more than sealing a ping.
class nonce_source {
 public:
  std::string_view next() {
    // A parent and its child must not both use what was drawn before the fork.
    const unsigned generation = process_generation();
    if (left_ == 0 || generation != generation_) {
      require(RAND_bytes(drawn_.data(), static_cast<int>(drawn_.size())) == 1);
      left_ = drawn_.size();
      generation_ = generation;
    }
    left_ -= nonce_size;
    return {reinterpret_cast<const char*>(&drawn_[left_]), nonce_size};
  }

 private:
  std::array<unsigned char, 64 * nonce_size> drawn_{};
  std::size_t left_ = 0;
  unsigned generation_ = 0;
};

const EVP_CIPHER* algorithm_for(const key& secret) noexcept {
  if (secret.bytes().size() == 16) return EVP_aes_128_gcm();
  return secret.bytes().size() == 24 ? EVP_aes_192_gcm() : EVP_aes_256_gcm();
}

/// The version byte is not authenticated, so padding that is not PKCS#7's is not trusted.
bool remove_padding(std::vector<char>& plain) {
  if (plain.empty() || plain.size() % block_size != 0) return false;
  const std::size_t size = static_cast<unsigned char>(plain.back());
  if (size == 0 || size > block_size) return false;
  const std::string_view padding(&plain[plain.size() - size], size);
  if (padding.find_first_not_of(plain.back()) != std::string_view::npos) return false;
  plain.resize(plain.size() - size);
  return true;
}

}  // namespace

class cipher::context {
 public:
  explicit context(const key& secret) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(secret.bytes().data());
    require(state_ && EVP_CipherInit_ex2(state_.get(), algorithm_for(secret), bytes, nullptr, 1,
                                         nullptr) == 1);
  }

  /// Writes the ciphertext and then the tag.
  void encrypt(std::string_view nonce, std::string_view associated, std::string_view plain,
               char* out) {
    transform(true, nonce, associated, plain, out);
    require(finish());
    auto tag = tag_at(out + plain.size());
    require(EVP_CIPHER_CTX_get_params(state_.get(), tag.data()) == 1);
  }

  bool decrypt(std::string_view nonce, std::string_view associated, std::string_view text,
               std::string_view tag, char* out) {
    transform(false, nonce, associated, text, out);
    require(EVP_CIPHER_CTX_set_params(state_.get(), tag_at(const_cast<char*>(tag.data())).data()) ==
            1);
    return finish();
  }

  nonce_source nonces;

 private:
  static std::array<OSSL_PARAM, 2> tag_at(char* place) noexcept {
    return {OSSL_PARAM_construct_octet_string("tag", place, tag_size), OSSL_PARAM_construct_end()};
  }

  void transform(bool encrypting, std::string_view nonce, std::string_view associated,
                 std::string_view input, char* out) {
    require(EVP_CipherInit_ex2(state_.get(), nullptr, nullptr, unsigned_data(nonce),
                               encrypting ? 1 : 0, nullptr) == 1);
    update(associated, nullptr);
    update(input, out);
  }

  void update(std::string_view input, char* out) {
    if (input.empty()) return;
    int written = 0;
    require(std::in_range<int>(input.size()) &&
            EVP_CipherUpdate(state_.get(), reinterpret_cast<unsigned char*>(out), &written,
                             unsigned_data(input), static_cast<int>(input.size())) == 1);
  }

  bool finish() noexcept {
    std::array<unsigned char, block_size> unused{};
    int written = 0;
    return EVP_CipherFinal_ex(state_.get(), unused.data(), &written) == 1;
  }

  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> state_{EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free};
};

// The first context is made here, so that an OpenSSL without AES-GCM shows at the start.
cipher::cipher(const key& secret) : secret_(secret) { give_back(borrow()); }

cipher::~cipher() = default;

std::unique_ptr<cipher::context> cipher::borrow() const {
  {
    const std::scoped_lock lock(mutex_);
    if (!idle_.empty()) {
      auto found = std::move(idle_.back());
      idle_.pop_back();
      return found;
    }
  }
  return std::make_unique<context>(secret_);
}

void cipher::give_back(std::unique_ptr<context> used) const {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(used));
}

void cipher::seal(std::string_view plain, std::string_view associated, std::string& out) const {
  auto lent = borrow();
  const std::string_view nonce = lent->nonces.next();
  out.reserve(out.size() + overhead + plain.size());
  out.append(1, unpadded_version).append(nonce);
  const std::size_t start = out.size();
  out.resize(start + plain.size() + tag_size);
  lent->encrypt(nonce, associated, plain, &out[start]);
  give_back(std::move(lent));
}

bool cipher::open(std::string_view sealed, std::string_view associated,
                  std::vector<char>& plain) const {
  if (sealed.size() < overhead) return false;
  if (sealed[0] != padded_version && sealed[0] != unpadded_version) return false;
  plain.resize(sealed.size() - overhead);
  auto lent = borrow();
  const bool is_authentic = lent->decrypt(sealed.substr(1, nonce_size), associated,
                                          sealed.substr(1 + nonce_size, plain.size()),
                                          sealed.substr(sealed.size() - tag_size), plain.data());
  give_back(std::move(lent));
  return is_authentic && (sealed[0] == unpadded_version || remove_padding(plain));
}

}  // namespace ringlet::gossip::wire
