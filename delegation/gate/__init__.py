"""Who is judged and how: roles, the verdict, arming, the gate's state and log, the advice."""
