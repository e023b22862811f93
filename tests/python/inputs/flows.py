"""Plain functions with every kind of control flow that a kernel can have."""


def arms(n):
    """A docstring is not a statement."""
    if n < 0:
        return 0
    elif n > 5:
        sign = max(
            n,
            1,
        )
    else:
        sign = 2
    if n == 3:
        sign += 1
    return sign


def search(n):
    for i in range(n):
        if i == 1:
            continue
        if i == 4:
            break
    else:
        n = 0
    return n


def nested(n):
    while n > 0:
        n -= 1
        for i in range(n):
            if i == 5:
                return
            if i == 2 and n == 4:
                raise ValueError


def endless(n):
    def halve(value):
        nonlocal n
        return value // 2

    while True:
        n = halve(n)
        if n <= 0:
            break
