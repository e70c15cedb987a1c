#include "engine.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace ringlet::net::tls::detail {
namespace {

constexpr std::size_t largest_record = SSL3_RT_MAX_PLAIN_LENGTH;
constexpr std::size_t record_overhead = 32;  // Header, nonce and tag of every cipher that we allow.

/// Seven records stay below the 128 KiB from which allocators treat a block as large.
constexpr std::size_t largest_batch = 7 * largest_record;

/// Room for a usual flight of the handshake.
constexpr std::size_t flight_size = 4096;

/// More than this can wait only if the peer asks for replies and does not read them.
constexpr std::size_t most_output = 2 * largest_batch;

/// RFC 8446, section 5.5, allows AES-GCM 2^24.5 records.
constexpr std::uint32_t records_per_key = 1U << 24;

/// OpenSSL would take an empty name for no check, and a leading dot for any subdomain.
bool is_dns_name(std::string_view name) {
  constexpr std::size_t longest = 253;
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  return !name.empty() && name.size() <= longest && !name.starts_with('.') &&
         name.find_first_not_of(allowed) == std::string_view::npos;
}

bool expect_address(SSL* session, const std::string& host) {
  return host.find_first_not_of("0123456789abcdefABCDEF.:") == std::string::npos &&
         X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str());
}

}  // namespace

const BIO_METHOD* engine::bio_method() noexcept {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "ringlet");
    if (!made) std::terminate();  // Out of memory.
    BIO_meth_set_read_ex(made, read_input);
    BIO_meth_set_write_ex(made, write_output);
    BIO_meth_set_ctrl(
        made, [](BIO*, int command, long, void*) { return long{command == BIO_CTRL_FLUSH}; });
    return made;
  }();
  return method;
}

int engine::read_input(BIO* bio, char* into, std::size_t size, std::size_t* count) noexcept {
  io::chunk& input = static_cast<engine*>(BIO_get_data(bio))->input_;
  BIO_clear_retry_flags(bio);
  *count = std::min(size, input.size());
  if (*count == 0) {
    BIO_set_retry_read(bio);
    return 0;
  }
  std::memcpy(into, input.data(), *count);
  input.remove_prefix(*count);
  if (input.empty()) input = {};
  return 1;
}

int engine::write_output(BIO* bio, const char* data, std::size_t size,
                         std::size_t* count) noexcept {
  engine& self = *static_cast<engine*>(BIO_get_data(bio));
  BIO_clear_retry_flags(bio);
  if (self.output_.room().size() < size)
    self.reserve_output(size + std::max(flight_size, self.output_.size()));
  std::copy_n(reinterpret_cast<const std::byte*>(data), size, self.output_.room().data());
  self.output_.commit(size);
  *count = size;
  return 1;
}

void engine::reserve_output(std::size_t size) {
  if (output_.room().size() >= size) return;
  io::chunk larger = io::chunk::with_capacity(static_cast<std::uint32_t>(output_.size() + size));
  std::ranges::copy(output_, larger.room().begin());
  larger.commit(output_.size());
  output_ = std::move(larger);
}

result<> engine::start(std::shared_ptr<const settings> from) {
  settings_ = std::move(from);
  forget_errors();
  session_.reset(SSL_new(settings_->contexts.front().get()));
  BIO* bio = session_ ? BIO_new(bio_method()) : nullptr;
  if (!bio) return take_error();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_.get(), bio, bio);
  return {};
}

result<> engine::start_as_server(std::shared_ptr<const settings> server) {
  return start(std::move(server)).transform([this] { SSL_set_accept_state(session_.get()); });
}

result<> engine::start_as_client(std::shared_ptr<const settings> client, std::string host_name) {
  if (const result<> started = start(std::move(client)); !started) return started;
  SSL* session = session_.get();
  SSL_set_connect_state(session);

  // RFC 6066 allows neither an address nor a final dot in the server name.
  if (expect_address(session, host_name)) return {};
  if (host_name.ends_with('.')) host_name.pop_back();
  if (!is_dns_name(host_name)) return errc::bad_host_name;
  if (!SSL_set_tlsext_host_name(session, host_name.c_str()) ||
      !X509_VERIFY_PARAM_set1_host(SSL_get0_param(session), host_name.data(), host_name.size()))
    return take_error();
  return {};
}

void engine::feed(result<io::chunk> received) {
  const std::scoped_lock held(mutex_);
  if (!received) {
    input_end_ = received.error();
  } else if (received->empty()) {
    input_end_ = errc::truncated;
  } else {
    input_ = std::move(*received);
  }
}

io::chunk engine::take_output() {
  const std::scoped_lock held(mutex_);
  return std::exchange(output_, {});
}

// Also before writing: while a message such as a session ticket has arrived only in part, OpenSSL
// is back in the handshake, and encrypts nothing.
result<> engine::finish_handshake() {
  if (failure_) return failure_;
  forget_errors();
  if (!SSL_in_init(session_.get())) return {};
  switch (SSL_get_error(session_.get(), SSL_do_handshake(session_.get()))) {
    case SSL_ERROR_NONE:
      return {};
    case SSL_ERROR_WANT_READ:
      return out_of_input();
    case SSL_ERROR_ZERO_RETURN:
      return failure_ = errc::handshake_cut_off;
    default:
      return failure_ = take_error(session_.get());
  }
}

result<> engine::handshake() {
  const std::scoped_lock held(mutex_);
  const result<> outcome = finish_handshake();
  return outcome.error() == errc::truncated ? errc::handshake_cut_off : outcome;
}

result<std::size_t> engine::decrypt(std::span<std::byte> into) {
  const std::size_t output_before = output_.size();
  std::size_t filled = 0;
  while (filled < into.size() && !failure_ && !peer_has_closed_ && has_input()) {
    forget_errors();
    std::size_t count = 0;
    if (SSL_read_ex(session_.get(), &into[filled], into.size() - filled, &count)) {
      filled += count;
      continue;
    }
    const int why = SSL_get_error(session_.get(), 0);
    if (why == SSL_ERROR_WANT_READ) break;
    peer_has_closed_ = why == SSL_ERROR_ZERO_RETURN;
    if (!peer_has_closed_) failure_ = take_error(session_.get());
  }
  if (output_.size() > output_before) {
    replied_ = true;
    if (output_.size() > most_output) failure_ = errc::flooded;
  }
  if (filled > 0 || peer_has_closed_) return filled;
  return failure_ ? failure_ : out_of_input();
}

result<std::size_t> engine::open(std::span<std::byte> into) {
  const std::scoped_lock held(mutex_);
  return decrypt(into);
}

result<io::chunk> engine::open() {
  const std::scoped_lock held(mutex_);
  // Plaintext is shorter than its records, of which OpenSSL holds at most one.
  const std::size_t most = input_.size() + (SSL_has_pending(session_.get()) ? largest_record : 0);
  io::chunk opened;
  if (most > 0) opened = io::chunk::with_capacity(static_cast<std::uint32_t>(most));
  return decrypt(opened.room()).transform([&](std::size_t count) {
    opened.commit(count);
    return std::move(opened);
  });
}

result<std::size_t> engine::seal(plaintext& rest) {
  const std::scoped_lock held(mutex_);
  if (has_closed_) return std::errc::broken_pipe;
  if (const result<> ready = finish_handshake(); !ready) return ready.error();
  SSL* session = session_.get();

  if (keys_are_due_ || records_under_key_ >= records_per_key) {
    keys_are_due_ = false;
    records_under_key_ = 0;
    if (SSL_version(session) >= TLS1_3_VERSION &&
        !SSL_key_update(session, SSL_KEY_UPDATE_REQUESTED))
      return failure_ = take_error(session_.get());
  }

  // A client that only sends never reads a ticket, and closing over it would reset the connection.
  if (!std::exchange(has_sent_, true) && SSL_is_server(session)) SSL_new_session_ticket(session);

  const std::size_t size = std::min(rest.size(), largest_batch);
  reserve_output(size + (((size / largest_record) + 1) * record_overhead));
  std::array<std::byte, largest_record> spare;
  for (std::size_t sealed = 0; sealed < size; ++records_under_key_) {
    const std::span<const std::byte> record = rest.take(spare);
    std::size_t count = 0;
    if (!SSL_write_ex(session, record.data(), record.size(), &count))
      return failure_ = take_error(session_.get());
    sealed += count;
  }
  return size;
}

result<> engine::seal_close_notify() {
  const std::scoped_lock held(mutex_);
  if (has_closed_) return {};
  if (const result<> ready = finish_handshake(); !ready) return ready;
  has_closed_ = true;
  if (SSL_shutdown(session_.get()) < 0) return failure_ = take_error(session_.get());
  return {};
}

session_info engine::info() {
  const std::scoped_lock held(mutex_);
  const SSL* session = session_.get();
  const unsigned char* protocol = nullptr;
  unsigned protocol_size = 0;
  SSL_get0_alpn_selected(session, &protocol, &protocol_size);
  const char* name = SSL_get_servername(session, TLSEXT_NAMETYPE_host_name);
  return {.alpn = std::string(protocol, protocol + protocol_size),
          .server_name = name ? name : "",
          .version = SSL_get_version(session),
          .cipher = SSL_CIPHER_standard_name(SSL_get_current_cipher(session))};
}

}  // namespace ringlet::net::tls::detail
