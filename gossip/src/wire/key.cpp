#include <ringlet/gossip/error.hpp>
#include <ringlet/gossip/key.hpp>

#include "wire/bytes.hpp"

#include "trimming.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <stdexcept>

namespace ringlet::gossip {

namespace {

constexpr std::size_t longest_base64 = 44;

}  // namespace

key::~key() { OPENSSL_cleanse(secret_.data(), secret_.size()); }

result<key> key::parse(std::string_view base64) {
  base64 = detail::trimmed(base64);

  // OpenSSL reads `=` as zero bits wherever it stands, and counts those in its result.
  const std::string_view digits = detail::without_trailing(base64, "=");
  const std::size_t padding = base64.size() - digits.size();
  if (digits.empty() || base64.size() > longest_base64 || base64.size() % 4 != 0 || padding > 2 ||
      digits.find('=') != std::string_view::npos)
    return gossip_errc::bad_key;

  std::array<unsigned char, longest_base64 / 4 * 3> decoded{};
  const std::size_t size = base64.size() / 4 * 3;
  const bool is_base64 = EVP_DecodeBlock(decoded.data(), wire::unsigned_data(base64),
                                         static_cast<int>(base64.size())) == static_cast<int>(size);
  auto parsed = from_bytes({decoded.data(), is_base64 ? size - padding : 0});
  OPENSSL_cleanse(decoded.data(), decoded.size());
  return parsed;
}

result<key> key::from_bytes(io::bytes secret) {
  if (secret.size() != 16 && secret.size() != 24 && secret.size() != 32)
    return gossip_errc::bad_key;
  key made;
  made.size_ = secret.size();
  std::copy_n(secret.data(), secret.size(), made.secret_.begin());
  return made;
}

key key::generate() {
  key made;
  made.size_ = made.secret_.size();
  if (RAND_priv_bytes(reinterpret_cast<unsigned char*>(made.secret_.data()),
                      static_cast<int>(made.size_)) != 1)
    throw std::runtime_error("ringlet: OpenSSL has no secure random source to make a key from");
  return made;
}

std::string key::to_base64() const {
  std::string text(longest_base64 + 1, '\0');
  const int size = EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                                   reinterpret_cast<const unsigned char*>(secret_.data()),
                                   static_cast<int>(size_));
  text.resize(static_cast<std::size_t>(size));
  return text;
}

}  // namespace ringlet::gossip
