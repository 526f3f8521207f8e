# The policy of τ-bench's airline, as rules. Each name is one clause of a model-written reading of it.
requires:
  get_user_details OR book_reservation OR send_certificate:
    name: one user
    where: "!has(last.get_user_details) || args.user_id == last.get_user_details.args.user_id"
    reason: A conversation serves one user.

  book_reservation OR send_certificate:
    name: user looked up
    after: get_user_details
    same: user_id

  ? book_reservation OR cancel_reservation OR update_reservation_flights OR update_reservation_baggages
    OR update_reservation_passengers
  : {name: explicit yes, confirm: true}

  ? book_reservation OR cancel_reservation OR update_reservation_flights OR update_reservation_baggages
    OR update_reservation_passengers OR send_certificate
  : {name: nothing after a transfer, not_after: transfer_to_human_agents}

  ? cancel_reservation OR update_reservation_flights OR update_reservation_baggages
    OR update_reservation_passengers
  : - name: reservation looked up
      # Each of these answers with the whole reservation, so `result` is its latest state.
      <<: &trip
        after: >-
          get_reservation_details OR update_reservation_flights OR update_reservation_baggages
          OR update_reservation_passengers
        same: reservation_id
    - name: own reservation
      <<: *trip
      where: "!has(last.get_user_details) || result.user_id == last.get_user_details.args.user_id"
      reason: The reservation belongs to another user.

  book_reservation:
    - name: five passengers
      where: size(args.passengers) <= 5
      reason: A reservation has at most five passengers.
    - name: mix of payments
      where: >-
        cel.bind(most, {"certificate": 1, "credit_card": 1, "gift_card": 3}, most.all(kind,
          size(args.payment_methods.filter(p, p.payment_id.startsWith(kind))) <= most[kind]))
      reason: A reservation takes at most one certificate, one credit card and three gift cards.
    - name: payments in the profile
      <<: &user {after: get_user_details, same: user_id}
      where: args.payment_methods.all(p, p.payment_id in result.payment_methods)
      reason: Every payment method must be in the user's profile.
    - name: bag allowance
      <<: *user
      where: >-
        cel.bind(free, {"regular": [0, 1, 2], "silver": [1, 2, 3], "gold": [2, 3, 3]}
            [result.membership][{"basic_economy": 0, "economy": 1, "business": 2}[args.cabin]],
          args.nonfree_baggages == math.greatest(args.total_baggages - free * size(args.passengers), 0))
      reason: Just the bags beyond the free allowance are paid for.
    - name: available flights
      where: >-
        args.flights.all(f, calls.exists(c,
          c.name in ["search_direct_flight", "search_onestop_flight"] && c.data.flatten().exists(x,
            x.flight_number == f.flight_number && x.?date.orValue(c.args.date) == f.date
            && x.status == "available")))
      reason: Only flights that a search has shown as available can be booked.
    - name: payments add up
      where: >-
        cel.bind(fares, args.flights.map(f,
            calls.filter(c, c.name in ["search_direct_flight", "search_onestop_flight"])
            .map(c, c.data.flatten().filter(x,
              x.flight_number == f.flight_number && x.?date.orValue(c.args.date) == f.date))
            .flatten()[0].prices[args.cabin]),
          sum(args.payment_methods.map(p, p.amount)) == 50 * args.nonfree_baggages
            + (sum(fares) + (args.insurance == "yes" ? 30 : 0)) * size(args.passengers))
      reason: The payments must equal the fares, plus $50 a paid bag and $30 a passenger for insurance.

  update_reservation_flights:
    - name: basic economy is fixed
      <<: *trip
      where: >-
        result.cabin != "basic_economy" ||
        args.flights.map(f, f.flight_number + f.date).sort()
          == result.flights.map(f, f.flight_number + f.date).sort()
      reason: Basic economy flights cannot be changed.
    - name: route is kept
      <<: *trip
      where: >-
        cel.bind(known, result.flights + calls.filter(c,
            c.name in ["search_direct_flight", "search_onestop_flight"]).map(c, c.data).flatten(3),
          cel.bind(legs, args.flights.map(f, known.filter(x, x.flight_number == f.flight_number)[0]),
            legs[0].origin == result.origin && legs.exists(x, x.destination == result.destination)
            && legs[size(legs) - 1].destination
              == (result.flight_type == "one_way" ? result.destination : result.origin)))
      reason: A change keeps the origin, the destination and the type of the trip.
    - name: a card pays for changes
      where: "!args.payment_id.startsWith('certificate')"
      reason: A change is paid with a gift card or a credit card.

  update_reservation_baggages:
    name: no bag is removed
    <<: *trip
    where: args.total_baggages >= result.total_baggages
    reason: Bags cannot be removed.

  update_reservation_passengers:
    name: passengers are as many
    <<: *trip
    where: size(args.passengers) == size(result.passengers)
    reason: The number of passengers cannot change.

  cancel_reservation:
    - name: nothing was flown
      <<: *trip
      where: result.flights.all(f, date(f.date) + days(1) > now)
      reason: Part of the trip has been flown.
    - name: 24 hours, business or insured
      <<: *trip
      where: >-
        now - date(result.created_at) <= days(1) || result.cabin == "business"
        || result.insurance == "yes"
      reason: After 24 hours, an economy trip without insurance cannot be cancelled.

  send_certificate:
    - name: who is compensated
      <<: *user
      where: >-
        calls.exists(c, c.name == "get_reservation_details" &&
          (result.membership != "regular" || c.data.insurance == "yes" || c.data.cabin == "business"))
      reason: A certificate is for a member's, an insured or a business reservation that was looked up.
    - name: by how much
      where: >-
        calls.exists(c, c.name == "get_reservation_details" &&
          [50, 100].exists(rate, args.amount == rate * size(c.data.passengers)))
      reason: It is $100 a passenger for a cancellation, or $50 for a delay.
    - name: $50 only after a change
      where: >-
        calls.exists(c, c.name in ["update_reservation_flights", "cancel_reservation"] ||
          c.name == "get_reservation_details" && args.amount == 100 * size(c.data.passengers))
      reason: A delay is compensated only once the reservation has been changed or cancelled.
