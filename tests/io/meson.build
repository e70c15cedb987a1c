# Datagrams, files and descriptors.
