#pragma once

#include <ringlet/io/bytes.hpp>
#include <ringlet/io/chunk.hpp>
#include <ringlet/io/send_result.hpp>
#include <ringlet/task.hpp>

#include <concepts>
#include <cstddef>

namespace ringlet::net {

/// Work that yields a `T`.
template <class Work, class T>
concept yielding = runnable<Work> && std::same_as<value_of<Work>, T>;

/// A connection that carries bytes both ways: TCP, a Unix socket, or TLS over either. Each
/// operation means what it means in `io::socket`, also when it is cancelled, and one task may read
/// while another sends.
template <class Stream>
concept stream =
    std::movable<Stream> && requires(Stream& peer, io::bytes data, io::mutable_bytes into) {
      { peer.receive() } -> yielding<result<io::chunk>>;
      { peer.read_some(into) } -> yielding<result<std::size_t>>;
      { peer.read_exact(into) } -> yielding<result<std::size_t>>;
      { peer.send(data) } -> yielding<io::send_result>;
      { peer.send_vectored(data, data) } -> yielding<io::send_result>;
      { peer.shutdown_send() } -> yielding<result<>>;
      peer.close();
    };

}  // namespace ringlet::net
