from ._profile import Profile as Profile
from ._profile import profile as profile
