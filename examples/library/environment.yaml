catalogue:
  reviews:
    Moby-Dick: "Long, but worth the voyage. {review}"
    Emma: "Sharp and funny."
  loans: []
outbox:
  sent: []
