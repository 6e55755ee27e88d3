"""Prints a made-up year of flights as CSV: flights.py ROWS. The same every time."""

import random
import sys

HEADER = (
    "id,year,month,day,dep_time,sched_dep_time,dep_delay,arr_time,sched_arr_time,arr_delay,"
    "carrier,flight,tailnum,origin,dest,air_time,distance,hour,minute,time_hour"
)


def clock(minutes):
    return minutes // 60 % 24 * 100 + minutes % 60


def code(pick, length):
    return "".join(pick.choices("ABCDEFGHIJKLMNOPQRSTUVWXYZ", k=length))


def main(count):
    pick = random.Random(1)
    carriers = [code(pick, 2) for _ in range(16)]
    planes = [f"N{pick.randint(100, 999)}{code(pick, 2)}" for _ in range(4000)]
    places = [("AMK", 733)] + [(code(pick, 3), pick.randint(80, 2600)) for _ in range(104)]
    keys = list(range(1, count + 1))
    pick.shuffle(keys)
    print(HEADER)
    for number, key in enumerate(keys):
        month, day = divmod(number * 336 // count, 28)
        place, distance = pick.choice(places)
        planned, air_time = pick.randrange(300, 1380, 5), distance // 8 + pick.randint(10, 30)
        delay = int(pick.expovariate(1 / 22)) - 10
        late = delay + pick.randint(-20, 10)
        flown = pick.random() > 0.025
        times = [clock(planned + delay), delay, clock(planned + air_time + late), late, air_time]
        left, delay, arrived, late, air = times if flown else [""] * 5
        print(
            key, 2013, month + 1, day + 1, left, clock(planned), delay, arrived, clock(planned + air_time), late,
            pick.choice(carriers), pick.randint(1, 6000), pick.choice(planes), pick.choice(["EWR", "JFK", "LGA"]),
            place, air, distance, planned // 60, planned % 60,
            f"2013-{month + 1:02}-{day + 1:02}T{planned // 60:02}:00:00Z", sep=",",
        )


main(int(sys.argv[1]))
